"""Reads the PTX out of the fat binaries that nvcc makes.

A container is a header (magic, version, header size, size of the entries) followed by entries. Each entry has a
header of its own and holds one image, PTX or machine code, for one architecture.
"""

from __future__ import annotations

import contextlib
import struct
from collections.abc import Iterator
from typing import NamedTuple

from fakecuda._compile import text
from fakecuda._compile.errors import ImageError, MachineCodeError
from fakecuda._compile.images import cubin
from fakecuda._compile.images.image import Image, KernelResources
from fakecuda._settings import settings

MAGIC = b"\x50\xed\x55\xba"
MAX_IMAGE_BYTES = 512 << 20
MAX_CONTAINER_BYTES = 4 << 30

CONTAINER_HEADER = struct.Struct("<4sHHQ")
_ENTRY_HEADER = struct.Struct("<H2xIQI8xI8xQ8xQ")
_OPTIONS_FIELD = 20
_PTX_KIND, _MACHINE_CODE_KIND, _LTO_IR_KIND = 1, 2, 8
_LZ4_FLAG = 0x2000
_ZSTD_FLAG = 0x8000
_LZ4_MAX_RATIO = 255
_OLDEST_TARGET = 75  # nvcc makes nothing older, so the profiles of older cards accept it


class _Entry(NamedTuple):
    kind: int
    architecture: int
    flags: int
    raw_size: int
    header: memoryview
    payload: memoryview


def container_size(header: bytes | memoryview) -> int:
    """The whole size of the container that starts with `header`."""
    if len(header) < CONTAINER_HEADER.size:
        raise ImageError("the fat binary is cut off in its header")
    magic, _version, header_size, entries_size = CONTAINER_HEADER.unpack_from(header)
    if magic != MAGIC or header_size < CONTAINER_HEADER.size:
        raise ImageError("not a fat binary: its header is wrong")
    if entries_size > MAX_CONTAINER_BYTES:
        raise ImageError(f"the fat binary claims {entries_size} bytes; the limit is {MAX_CONTAINER_BYTES}")
    return int(header_size + entries_size)


def split_containers(section: bytes) -> Iterator[memoryview]:
    """The containers that a linker has laid end to end, with padding, in one section."""
    view = memoryview(section)
    start = section.find(MAGIC)
    while start >= 0:
        end = start + container_size(view[start:])
        yield view[start:end]
        start = section.find(MAGIC, end)


def read_images(container: bytes | memoryview) -> list[Image]:
    """By its PTX, or else by the PTX that its machine code carries."""
    try:
        ptx, options = read_ptx(container), read_ptxas_options(container)
    except MachineCodeError:
        if entry := _newest(list(_entries(container)), _MACHINE_CODE_KIND):
            with contextlib.suppress(MachineCodeError):
                return cubin.read_images(_unpack(entry))
        raise
    return [Image(ptx, kernels=read_resources(container), ptxas_options=options, frames=read_frames(container))]


def may_have_kernels(container: bytes | memoryview) -> bool:
    """For any architecture."""
    marks = {_PTX_KIND: b".entry", _MACHINE_CODE_KIND: b".text."}
    return any(marks.get(entry.kind, b"") in _unpack(entry) for entry in _entries(container))


def has_lto_ir(container: bytes | memoryview) -> bool:
    return any(entry.kind == _LTO_IR_KIND for entry in _entries(container))


def read_ptx(container: bytes | memoryview) -> str:
    """The newest PTX that the device can run."""
    return text.decode(_unpack(_choose(container)).partition(b"\0")[0])


def read_ptxas_options(container: bytes | memoryview) -> tuple[str, ...]:
    """Those that nvcc kept with that PTX. A word of the entry's header leads to their offset and size in it."""
    header = _choose(container).header

    def word(offset: int) -> int:
        return int.from_bytes(header[offset : offset + 4], "little")

    place = word(_OPTIONS_FIELD)
    return tuple(text.decode(bytes(header[word(place) :][: word(place + 4)])).split()) if place else ()


def read_resources(container: bytes | memoryview) -> dict[str, KernelResources]:
    """The kernels' needs, by the machine code that is nearest to the device's."""
    entry = _newest(list(_entries(container)), _MACHINE_CODE_KIND)
    return cubin.read_resources(_unpack(entry)) if entry else {}


def read_frames(container: bytes | memoryview) -> dict[str, int]:
    """Each function's bytes of stack, by the same machine code."""
    entry = _newest(list(_entries(container)), _MACHINE_CODE_KIND)
    return cubin.read_frames(_unpack(entry)) if entry else {}


def _entries(container: bytes | memoryview) -> Iterator[_Entry]:
    view = memoryview(container)
    end = container_size(view)
    if end > len(view):
        raise ImageError(f"the fat binary is cut off: it has {len(view)} of its {end} bytes")
    position = CONTAINER_HEADER.unpack_from(view)[2]
    while position < end:
        if position + _ENTRY_HEADER.size > end:
            raise ImageError(f"the fat binary's entry at byte {position} is cut off")
        kind, header_size, size, packed_size, architecture, flags, raw_size = _ENTRY_HEADER.unpack_from(view, position)
        start = position + header_size
        if header_size < _ENTRY_HEADER.size or start + size > end or packed_size > size:
            raise ImageError(f"the fat binary's entry at byte {position} has impossible sizes")
        payload = view[start : start + (packed_size or size)]
        yield _Entry(kind, architecture, flags, raw_size, view[position:start], payload)
        position = start + size


def _device_architecture() -> int:
    return max(settings.device.architecture, _OLDEST_TARGET)


def _newest(entries: list[_Entry], kind: int) -> _Entry | None:
    usable = (entry for entry in entries if entry.kind == kind and entry.architecture <= _device_architecture())
    return max(usable, key=lambda entry: entry.architecture, default=None)


def _choose(container: bytes | memoryview) -> _Entry:
    entries, device = list(_entries(container)), _device_architecture()
    if (usable := _newest(entries, _PTX_KIND)) is not None:
        return usable
    if too_new := [entry.architecture for entry in entries if entry.kind == _PTX_KIND]:
        problem = f"has PTX only for compute_{min(too_new)} and later, and the device is sm_{device}"
    else:
        problem = "holds machine code but no PTX"
    raise MachineCodeError(
        f"the fat binary {problem}; rebuild it with `-gencode arch=compute_{device},code=compute_{device}`"
    )


def _unpack(entry: _Entry) -> bytes:
    if not entry.flags & (_LZ4_FLAG | _ZSTD_FLAG):
        return bytes(entry.payload)
    if entry.raw_size > MAX_IMAGE_BYTES:
        raise ImageError(
            f"the fat binary's code would expand to {entry.raw_size} bytes; the limit is {MAX_IMAGE_BYTES}"
        )
    try:
        data = _expand_zstd(entry) if entry.flags & _ZSTD_FLAG else _expand_lz4(entry)
    except ImportError as error:
        raise ImageError(
            f"the fat binary is compressed, and {error.name} is not installed: pip install 'fakecuda[nvcc]'"
        ) from error
    if len(data) != entry.raw_size:
        raise ImageError(f"the fat binary's code does not expand to the {entry.raw_size} bytes that it claims")
    return data


def _expand_zstd(entry: _Entry) -> bytes:
    import zstandard

    try:
        # A stream stops at our limit; a one-shot call would trust the size in the frame's own header.
        return zstandard.ZstdDecompressor().stream_reader(entry.payload).read(entry.raw_size + 1)
    except zstandard.ZstdError as error:
        raise ImageError(f"the fat binary's compressed code is damaged: {error}") from error


def _expand_lz4(entry: _Entry) -> bytes:
    import lz4.block  # type: ignore[import-untyped]

    room = min(entry.raw_size, _LZ4_MAX_RATIO * len(entry.payload))
    try:
        return bytes(lz4.block.decompress(entry.payload, uncompressed_size=room))
    except lz4.block.LZ4BlockError as error:
        raise ImageError(f"the fat binary's compressed code is damaged: {error}") from error
