"""The sections of an ELF file: of a program, or of a GPU's machine code."""

from __future__ import annotations

import mmap
import struct
from collections.abc import Collection

MAGIC = b"\x7fELF"

_LITTLE_ENDIAN_64_BIT = MAGIC + b"\x02\x01"
_FILE_HEADER = struct.Struct("<40xQ10xHHH")
_SECTION_HEADER = struct.Struct("<I20xQQ")
_LONGEST_NAME = 1 << 16


def read_sections(data: bytes | mmap.mmap, wanted: Collection[str]) -> dict[str, bytes]:
    """A file that cannot be understood has none."""
    if data[: len(_LITTLE_ENDIAN_64_BIT)] != _LITTLE_ENDIAN_64_BIT:
        return {}
    try:
        table, header_size, count, names_index = _FILE_HEADER.unpack_from(data)
        headers = [_SECTION_HEADER.unpack_from(data, table + index * header_size) for index in range(count)]
        _, names_start, names_size = headers[names_index]
    except (OverflowError, IndexError, struct.error):
        return {}
    names = data[names_start : names_start + names_size]
    keys = {name: name.encode() + b"\0" for name in wanted}
    places = {
        name: slice(start, start + size)
        for offset, start, size in headers
        for name, key in keys.items()
        if names.startswith(key, offset)
    }
    return {name: data[place] for name, place in places.items()}


def string_at(table: bytes, start: int) -> str:
    end = table.find(b"\0", start, start + _LONGEST_NAME)
    return table[start : max(end, start)].decode(errors="replace")
