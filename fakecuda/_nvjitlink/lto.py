"""Turns the LTO-IR among a link's inputs into PTX, by a second link with `-ptx`."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Collection, Sequence

from fakecuda._compile import Image, ImageError, text
from fakecuda._compile.compilers.in_process import nvjitlink, nvrtc
from fakecuda._compile.locations.recorded_sources import sources_of, with_sources
from fakecuda._nvjitlink.inputs import Kind

_TABLE = "fakecuda_kept_functions"


def optimise(inputs: Sequence[tuple[Kind, bytes]], options: Sequence[bytes], kept: Collection[str]) -> Image:
    """`kept` are the functions that other inputs call. That link cannot see those inputs, and would drop them."""
    words = [*options, b"-ptx"]
    if kept:  # which may remove no variable, since the table is one
        words = [word for word in words if not word.startswith((b"-optimize-unused-variables", b"-variables-used"))]
    handle = ctypes.c_size_t()
    try:
        status = nvjitlink.call("nvJitLinkCreate", handle, len(words), words)
        for kind, data in [*inputs, *([(Kind.LTO_IR, _table_of(kept))] if kept else [])]:
            status = status or nvjitlink.call("nvJitLinkAddData", handle.value, kind, data, len(data), b"LTO-IR")
        if status or nvjitlink.call("nvJitLinkComplete", handle.value):
            log = text.decode(nvjitlink.output("nvJitLinkGetErrorLog", handle.value).replace(b"\0", b""))
            raise ImageError(f"nvJitLink made no PTX of the LTO-IR: {log.strip()}")
        ptx = text.decode(nvjitlink.output("nvJitLinkGetLinkedPtx", handle.value).partition(b"\0")[0])
    finally:
        nvjitlink.call("nvJitLinkDestroy", handle)
    return with_sources(_exporting(ptx, kept) if kept else ptx, _unambiguous_sources([data for _, data in inputs]))


def _table_of(functions: Collection[str]) -> bytes:
    """LTO-IR that takes the address of each. The linker goes by name, so their types need not be right."""
    declarations = "".join(f"__device__ void {name}();" for name in functions)
    source = f'extern "C" {{ {declarations} __device__ void (*{_TABLE}[])() = {{{", ".join(functions)}}}; }}'
    program, options = ctypes.c_size_t(), [b"-dlto", b"--minimal", b"--no-cache"]
    nvrtc.call("nvrtcCreateProgram", program, text.encode(source), None, 0, None, None)
    try:
        if nvrtc.call("nvrtcCompileProgram", program.value, len(options), options):
            raise ImageError(f"only LTO-IR can call these functions of LTO-IR: {', '.join(functions)}")
        return nvrtc.output("nvrtcGetLTOIR", program.value)
    finally:
        nvrtc.call("nvrtcDestroyProgram", program)


def _exporting(ptx: str, functions: Collection[str]) -> str:
    """Without the table, and with the functions that the optimiser made private visible again."""
    ptx = re.sub(rf"(?m)^.*\.u64 {_TABLE}\[.*", "", ptx)
    header = r"(?m)^\.func\s+(?:\([^()]*\)\s*)?([\w$]+)"
    return re.sub(header, lambda found: ".visible " * (found[1] in functions) + found[0], ptx)


def _unambiguous_sources(inputs: Sequence[bytes]) -> dict[str, str]:
    """The PTX cannot tell two sources of one name apart."""
    pairs = {pair for data in inputs for pair in sources_of(data).items()}
    names = [name for name, _ in pairs]
    return {name: source for name, source in pairs if names.count(name) == 1}
