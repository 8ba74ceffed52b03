"""The sections of an ELF file: of a program, or of a GPU's machine code."""

from __future__ import annotations

import mmap
import struct
from collections.abc import Collection, Iterator
from typing import NamedTuple

MAGIC = b"\x7fELF"

_LITTLE_ENDIAN_64_BIT = MAGIC + b"\x02\x01"
_FILE_HEADER = struct.Struct("<32xQQ6xHHHHH")
_MACHINE_FIELD, _TABLE_FIELD, _COUNT_FIELD = 18, 40, 60
_SECTION_HEADER = struct.Struct("<IIQQQQIIQQ")
_PROGBITS, _STRTAB, _NOBITS = 1, 3, 8
_EXECUTABLE, _CUDA_MACHINE = 2, 190
_LONGEST_NAME = 1 << 16


class _Section(NamedTuple):
    name: int = 0
    type: int = 0
    flags: int = 0
    address: int = 0
    start: int = 0
    size: int = 0
    link: int = 0
    info: int = 0
    alignment: int = 0
    entry_size: int = 0


def _headers(data: bytes | mmap.mmap) -> tuple[list[_Section], int]:
    """Also the index of the section that has their names. A file that cannot be understood has none."""
    if data[: len(_LITTLE_ENDIAN_64_BIT)] != _LITTLE_ENDIAN_64_BIT:
        return [], 0
    try:
        _, table, _, _, size, count, names_index = _FILE_HEADER.unpack_from(data)
        headers = [_Section(*_SECTION_HEADER.unpack_from(data, table + index * size)) for index in range(count)]
    except (OverflowError, struct.error):
        return [], 0
    return (headers, names_index) if names_index < count else ([], 0)


def _contents(data: bytes | mmap.mmap, section: _Section) -> bytes:
    return data[section.start : section.start + section.size]


def _named(data: bytes | mmap.mmap, prefixes: tuple[str, ...]) -> Iterator[tuple[str, _Section]]:
    headers, names_index = _headers(data)
    names, keys = _contents(data, headers[names_index]) if headers else b"", tuple(map(str.encode, prefixes))
    return ((string_at(names, header.name), header) for header in headers if names.startswith(keys, header.name))


def read_sections(data: bytes | mmap.mmap, wanted: Collection[str]) -> dict[str, bytes]:
    places = dict(_named(data, tuple(name + "\0" for name in wanted)))
    return {name: _contents(data, section) for name, section in places.items()}


def read_sections_from(data: bytes, prefix: str) -> dict[str, bytes]:
    """Those whose names begin with `prefix`."""
    return {name: _contents(data, section) for name, section in dict(_named(data, (prefix,))).items()}


def is_for_gpu(data: bytes) -> bool:
    return data[_MACHINE_FIELD : _MACHINE_FIELD + 2] == _CUDA_MACHINE.to_bytes(2, "little")


def string_at(table: bytes, start: int) -> str:
    end = table.find(b"\0", start, start + _LONGEST_NAME)
    return table[start : max(end, start)].decode(errors="replace")


def end_of_tables(head: bytes) -> int:
    if len(head) < _FILE_HEADER.size or not head.startswith(_LITTLE_ENDIAN_64_BIT):
        return len(head)
    segments, sections, segment_size, segment_count, section_size, section_count, _ = _FILE_HEADER.unpack_from(head)
    return int(max(len(head), segments + segment_size * segment_count, sections + section_size * section_count))


def file_size(tables: bytes) -> int:
    """`tables` is the file as far as `end_of_tables`. Types from NOBITS on may take no room, so they do not count."""
    ends = (section.start + section.size for section in _headers(tables)[0] if section.type < _NOBITS)
    return max(len(tables), *ends, 0)


def with_section(data: bytes, name: str, contents: bytes) -> bytes:
    """`data` with one more section. What it had stays in place, and a new table follows."""
    headers, names_index = _headers(data)
    names = _contents(data, headers[names_index])
    longer_names = names + name.encode() + b"\0"
    headers[names_index] = headers[names_index]._replace(start=len(data), size=len(longer_names))
    headers.append(
        _Section(len(names), _PROGBITS, start=len(data) + len(longer_names), size=len(contents), alignment=1)
    )
    result = bytearray(data + longer_names + contents)
    result += bytes(-len(result) % 8)
    struct.pack_into("<Q", result, _TABLE_FIELD, len(result))
    struct.pack_into("<H", result, _COUNT_FIELD, len(headers))
    return bytes(result) + b"".join(_SECTION_HEADER.pack(*header) for header in headers)


def empty_cubin() -> bytes:
    names, size = b"\0.shstrtab\0".ljust(16, b"\0"), _FILE_HEADER.size
    fields = (_EXECUTABLE, _CUDA_MACHINE, 1, 0, 0, size + len(names), 0, size, 0, 0, _SECTION_HEADER.size, 2, 1)
    header = struct.pack("<16sHHIQQQIHHHHHH", _LITTLE_ENDIAN_64_BIT + b"\1", *fields)
    sections = (_Section(), _Section(1, _STRTAB, start=size, size=len(names), alignment=1))
    return header + names + b"".join(_SECTION_HEADER.pack(*section) for section in sections)
