"""libnvrtc.so.13: NVIDIA's compiler, whose cubins also hold an image that fakecuda can load."""

from __future__ import annotations

import ctypes
from dataclasses import dataclass

from fakecuda._abi import Pointer
from fakecuda._abi.wrapping import give, give_size, read_strings, wrapper_of
from fakecuda._compile import as_cubin, text
from fakecuda._compile.compilers.in_process import nvrtc
from fakecuda._compile.file_names import absolute
from fakecuda._compile.images import cubin
from fakecuda._compile.locations import recorded_sources
from fakecuda._settings import settings
from fakecuda._timing import timed

_DEFAULT_NAME = b"default_program"
_DEBUG, _LINE_INFO = {b"-G", b"--device-debug"}, {b"-lineinfo", b"--generate-line-info"}
_NO_CACHE = {b"-no-cache", b"--no-cache"}

library = wrapper_of(
    nvrtc, __name__, invalid_input="NVRTC_ERROR_INVALID_INPUT", internal_error="NVRTC_ERROR_INTERNAL_ERROR"
)
api = library.api


@dataclass
class _Program:
    sources: dict[str, str]  # by the names that it was given
    cubin: bytes = b""


_programs: dict[int, _Program] = {}  # by the real library's handle


@api
def nvrtcGetErrorString(result: int) -> bytes:
    function = nvrtc.functions["nvrtcGetErrorString"]
    function.restype = ctypes.c_char_p
    return bytes(function(result))


@api
def nvrtcCreateProgram(
    program: Pointer, source: bytes | None, name: bytes | None, count: int, headers: Pointer, names: Pointer
) -> int:
    if status := nvrtc.call("nvrtcCreateProgram", program, source, name, count, headers, names):
        return status
    files = [*zip(names.read(count), headers.read(count), strict=True), (name or _DEFAULT_NAME, source)]
    _programs[program[0]] = _Program({text.decode(file or b""): text.decode(body or b"") for file, body in files})
    return status


@api
def nvrtcDestroyProgram(program: Pointer) -> int:
    if program:
        _programs.pop(program[0], None)
    return nvrtc.call("nvrtcDestroyProgram", program)


@api
def nvrtcCompileProgram(program: int, count: int, options: Pointer) -> int:
    words = read_strings(options, count)
    words += _added_options({word.strip() for word in words})
    with timed("compiling"):
        status = nvrtc.call("nvrtcCompileProgram", program, len(words), words)
    if program in _programs:
        _programs[program].cubin = b"" if status else _finish(program)
    return status


def _added_options(given: set[bytes]) -> list[bytes]:
    """Only the `debug` setting changes an instruction. NVRTC's cache needs NVIDIA's driver."""
    lines, enough = (b"-G", _DEBUG) if settings.debug else (b"-lineinfo", _DEBUG | _LINE_INFO)
    return [lines] * given.isdisjoint(enough) + [b"--no-cache"] * given.isdisjoint(_NO_CACHE)


def _finish(program: int) -> bytes:
    """Records the sources, and makes the cubin if NVRTC made one."""
    sources = {absolute(name): body for name, body in _programs[program].sources.items()}
    ptx, lto_ir, machine_code = (nvrtc.output(f"nvrtcGet{form}", program) for form in ("PTX", "LTOIR", "CUBIN"))
    recorded_sources.record(lto_ir or ptx, sources)
    if not machine_code:
        return b""
    image = recorded_sources.with_sources(text.decode(ptx.partition(b"\0")[0]), sources)
    image = image._replace(ptxas_options=next(iter(cubin.read_ptxas_options(machine_code)), ()))
    return as_cubin(cubin.as_assembled([image], machine_code), machine_code)


def _cubin(program: int) -> bytes:
    return _programs[program].cubin if program in _programs else b""


@api
def nvrtcGetCUBINSize(program: int, size: Pointer) -> int:
    return give_size(data, size) if (data := _cubin(program)) else nvrtc.call("nvrtcGetCUBINSize", program, size)


@api
def nvrtcGetCUBIN(program: int, buffer: int) -> int:
    return give(data, buffer) if (data := _cubin(program)) else nvrtc.call("nvrtcGetCUBIN", program, buffer)
