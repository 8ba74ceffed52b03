"""What ptxas recorded about each kernel in a cubin. The machine code itself is never read."""

from __future__ import annotations

import struct
from collections.abc import Iterator

from fakecuda._compile.images import elf
from fakecuda._compile.images.image import KernelResources

_ATTRIBUTE = struct.Struct("<BBH")  # format, name, and a value or the size of the value that follows
_OF_FUNCTION = struct.Struct("<II")  # the function's symbol, and a value
_SIZED_FORMAT = 4
_FRAME_SIZE, _REGISTER_COUNT = 0x11, 0x2F
_SYMBOL_BYTES = 24
_MOST_REGISTERS = 255


def read_resources(cubin: bytes) -> dict[str, KernelResources]:
    """Whatever is damaged is left out: the runtime then makes its own estimate."""
    frames = _by_name(cubin, _FRAME_SIZE)
    return {
        name: KernelResources(registers, frames.get(name, 0))
        for name, registers in _by_name(cubin, _REGISTER_COUNT).items()
        if 0 < registers <= _MOST_REGISTERS
    }


def read_frames(cubin: bytes) -> dict[str, int]:
    """Each function's smallest. Its copy in a kernel's own code is named `$kernel$function`."""
    frames = _by_name(cubin, _FRAME_SIZE).items()
    return dict(sorted(((name.rpartition("$")[2], size) for name, size in frames), reverse=True))


def _by_name(cubin: bytes, wanted: int) -> dict[str, int]:
    sections = elf.read_sections(cubin, (".nv.info", ".symtab", ".strtab"))
    symbols, values = sections.get(".symtab", b""), {}
    for (attribute, symbol), value in _function_attributes(sections.get(".nv.info", b"")):
        if attribute == wanted and (name_offset := symbols[symbol * _SYMBOL_BYTES : symbol * _SYMBOL_BYTES + 4]):
            values[elf.string_at(sections.get(".strtab", b""), int.from_bytes(name_offset, "little"))] = value
    return values


def _function_attributes(info: bytes) -> Iterator[tuple[tuple[int, int], int]]:
    position = 0
    while position + _ATTRIBUTE.size + _OF_FUNCTION.size <= len(info):
        layout, attribute, size = _ATTRIBUTE.unpack_from(info, position)
        position += _ATTRIBUTE.size
        if layout == _SIZED_FORMAT:
            if size == _OF_FUNCTION.size:
                symbol, value = _OF_FUNCTION.unpack_from(info, position)
                yield (attribute, symbol), value
            position += size
