"""What ptxas recorded in a cubin: its kernels' needs, its options and perhaps its PTX. Machine code is never read."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator, Sequence

from fakecuda._compile import text
from fakecuda._compile.errors import MachineCodeError
from fakecuda._compile.images import elf
from fakecuda._compile.images.image import Image, KernelResources

_ATTRIBUTE = struct.Struct("<BBH")  # format, name, and a value or the size of the value that follows
_OF_FUNCTION = struct.Struct("<II")  # the function's symbol, and a value
_SIZED_FORMAT = 4
_FRAME_SIZE, _REGISTER_COUNT = 0x11, 0x2F
_MOST_REGISTERS = 255
_SYMBOL = struct.Struct("<IBxH16x")  # its name, its binding and type, and its section
_GLOBAL_VARIABLE, _GLOBAL_FUNCTION = 0x11, 0x12
_ABI_FIELD, _FLAGS_FIELD, _ABI_WITH_WIDE_FLAGS = 8, 48, 8
_PTX_SECTION = ".nv_debug_ptx_txt"  # after linking, each unit has one with a number after this name
_TOOL_NOTES = ".note.nv.tkinfo"
# What ptxas and libcudadevrt add. The runtime has its own versions.
_SUPPLIED = re.compile(r"[.$]|__cuda|__nv_|__CNPRT|cuda[A-Z]|cudart[A-Z]|cnp[A-Z]|_Z\d+mem(?:cpy|set)_3d_device")
_NUMBAS_UNUSED = "_ZN08NumbaEnv"  # a variable for each function, which LTO keeps only if the link has other inputs
# From the start of a definition to its parameters, initialiser or end. Results and attributes come before the name.
_DEFINITION = re.compile(
    r"(?m)^[ \t]*(?:\.(?:visible|common)\s+)?\.(?:entry|func\s*(?:\([^()]*\))?|global|const|alias)"
    r"((?:\.attribute\([^;{]*?\)\s|[^=;{(])*)"
)
_NAME = re.compile(r"(?<![.\w$])[A-Za-z_$][\w$]*")
_UNFUSED = re.compile(r"-fmad false|-O 0|(?<!\S)-g(?!\S)")


def as_assembled(units: Sequence[Image], cubin: bytes) -> list[Image]:
    """With what ptxas found when it made `cubin` of them."""
    number = cubin[_FLAGS_FIELD + (cubin[_ABI_FIELD] >= _ABI_WITH_WIDE_FLAGS)]
    kernels, frames = read_resources(cubin), read_frames(cubin)
    return [unit._replace(kernels=kernels, frames=frames, architecture=number, cubin_for=number) for unit in units]


def read_images(cubin: bytes) -> list[Image]:
    """The PTX that `-lineinfo` and `-G` leave in it, which has no comments and no line information."""
    sections = elf.read_sections_from(cubin, _PTX_SECTION).values()
    units = [Image(text.decode(section).replace("\0", "\n")) for section in sections]
    if not units:
        raise MachineCodeError(
            "the module is machine code (a real cubin or object) that does not carry its PTX, and fakecuda runs PTX. "
            "Build it with `nvcc --ptx` or with `-lineinfo`, or compile it under fakecuda"
        )
    check_whole(cubin, units)
    options = [words for words in read_ptxas_options(cubin) if "-lineinfo" in words or "-g" in words]
    if len({bool(_UNFUSED.search(" ".join(words))) for words in options}) > 1:
        raise MachineCodeError(
            "the cubin does not say which of its units may fuse a product with a sum: "
            "build them all with the same `-G`, `-fmad` and `-Xptxas -O`"
        )
    return as_assembled([unit._replace(ptxas_options=next(iter(options), ())) for unit in units], cubin)


def check_whole(cubin: bytes, units: Sequence[Image]) -> None:
    """A missing unit could go unnoticed, where it overrides a weak function or has a kernel of its own."""
    if missing := linked_names(cubin).difference(*(defined_names(unit.ptx) for unit in units)):
        raise MachineCodeError(
            f"there is no PTX for the unit that defines {min(missing)}: build every unit with `-lineinfo`"
        )


def defined_names(ptx: str) -> set[str]:
    """Those of its functions and variables that are not weak."""
    return {name for head in _DEFINITION.findall(ptx) for name in _NAME.findall(head)}


def read_ptxas_options(cubin: bytes) -> list[tuple[str, ...]]:
    """Each command line that made a part of it."""
    notes = elf.read_sections(cubin, [_TOOL_NOTES]).get(_TOOL_NOTES, b"")
    return [tuple(text.decode(line).split()) for line in notes.split(b"\0") if b"-arch " in line]


def linked_names(cubin: bytes) -> set[str]:
    """The user's functions and variables that it defines, and that are neither weak nor private."""
    sections = elf.read_sections(cubin, (".symtab", ".strtab"))
    table = sections.get(".symtab", b"")
    names = {
        elf.string_at(sections.get(".strtab", b""), name)
        for name, kind, section in _SYMBOL.iter_unpack(table[: len(table) - len(table) % _SYMBOL.size])
        if section and kind in (_GLOBAL_VARIABLE, _GLOBAL_FUNCTION)
    }
    return {name for name in names if not (_SUPPLIED.match(name) or name.startswith(_NUMBAS_UNUSED))}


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
        if attribute == wanted and (name_offset := symbols[symbol * _SYMBOL.size : symbol * _SYMBOL.size + 4]):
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
