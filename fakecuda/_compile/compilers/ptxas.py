"""Asks NVIDIA's ptxas whether PTX is valid, and how many registers its kernels need.

NVRTC has ptxas built in, and passes it any further file that `-Xptxas` names. So no extra is needed, though the `nvcc`
extra's program starts sooner. Either runs in a process of its own, because some PTX crashes ptxas.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Sequence

from fakecuda._compile import text, wheels
from fakecuda._compile.cache import Cache
from fakecuda._compile.images.image import Image, KernelResources
from fakecuda._timing import timed

_INPUT = "/dev/stdin"
_THROUGH_NVRTC = """
import ctypes, sys
ctypes.CDLL(sys.argv[1])
nvrtc, program, size = ctypes.CDLL(sys.argv[2]), ctypes.c_void_p(), ctypes.c_size_t()
options = [option.encode() for option in sys.argv[3:]]
nvrtc.nvrtcCreateProgram(ctypes.byref(program), b"", b"empty.cu", 0, None, None)
nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * len(options))(*options))
nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
log = ctypes.create_string_buffer(size.value)
nvrtc.nvrtcGetProgramLog(program, log)
sys.stderr.buffer.write(log.raw.replace(b"\\0", b""))
"""
_ERROR = r"(?m)^ptxas (?:.*, line (\d+); )?(?:error|fatal) *:.*"
_MOST_ERRORS_SHOWN = 20


class PtxasError(Exception):
    """ptxas refused the PTX. The text is its log."""


@timed("compiling")
def assemble(ptx: str, architecture: str, options: Sequence[str], abridge: Callable[[str], str]) -> Image:
    """The `kernels` and `frames`. For a virtual architecture, such as compute_90, ptxas only checks the text.

    `abridge` may leave out what cannot change the answer, and must keep the numbers of the lines.
    """
    settings = ascii(("ptxas", architecture, list(options), wheels.compiler_version()))
    cache, key = Cache(), text.digest((settings + text.digest(text.encode(ptx))).encode())
    if (known := cache.load(key)) is None:
        log = _run(abridge(ptx), architecture, options)
        known = Image("", kernels=kernel_resources(log), frames=function_frames(log))
        cache.store(key, known)
    return known


def kernel_resources(log: str) -> dict[str, KernelResources]:
    kernels = {}
    for report in log.split("Compiling entry function '")[1:]:
        name = report.partition("'")[0]
        counts = (re.search(rf"(\d+) {unit}", report) for unit in ("registers", "bytes stack frame", "bytes smem"))
        kernels[name] = KernelResources(*(int(count[1]) if count else 0 for count in counts))
    return kernels


def function_frames(log: str) -> dict[str, int]:
    """ptxas compiles a function once for each kernel that calls it. Its smallest frame refuses the least."""
    found = re.findall(r"Function properties for (\S+)\s+(?:ptxas\s+\.\s+)?(\d+) bytes stack frame", log)
    return dict(sorted(((name, int(size)) for name, size in found), reverse=True))


def _command(architecture: str, options: Sequence[str]) -> list[str]:
    arguments = [f"-arch={architecture}", "-v", *options, _INPUT]
    if program := wheels.wheel_file("bin/ptxas"):
        return [program, "-o", "/dev/null", *arguments]
    libraries = [wheels.wheel_file(library) or library for library in wheels.NVRTC_LIBRARIES]
    for_nvrtc = ["--minimal", "--no-cache", f"-arch={architecture.replace('compute', 'sm')}"]
    return [sys.executable, "-IS", "-c", _THROUGH_NVRTC, *libraries, *for_nvrtc, *(f"-Xptxas={a}" for a in arguments)]


def _run(ptx: str, architecture: str, options: Sequence[str]) -> str:
    import subprocess
    import tempfile

    with tempfile.TemporaryFile() as file:  # ptxas seeks in its input, so a pipe will not do
        # It refuses other characters even in comments, where an editor may have left some.
        file.write(ptx.encode("ascii", "replace"))
        file.flush()
        done = subprocess.run(_command(architecture, options), stdin=file, capture_output=True)
    log = text.printable(text.decode(done.stderr))
    if errors := list(re.finditer(_ERROR, log)):
        raise PtxasError("\n".join(_with_its_line(error, ptx) for error in errors[:_MOST_ERRORS_SHOWN]))
    if done.returncode:
        raise PtxasError(f"ptxas ended with status {done.returncode} on this PTX\n{log}".strip())
    return log


def _with_its_line(error: re.Match[str], ptx: str) -> str:
    message = error[0].replace(_INPUT, "application ptx input")  # as the driver calls it
    if not error[1]:
        return message
    start = 0
    for _ in range(int(error[1]) - 1):
        start = ptx.find("\n", start) + 1
    line = ptx[start : start + 200].partition("\n")[0]
    return f"{message}\n    {text.printable(line).strip()}"
