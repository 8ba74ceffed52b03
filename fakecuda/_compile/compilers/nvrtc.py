"""Calls NVRTC, in a worker process."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fakecuda._compile import text
from fakecuda._compile.compilers import worker_main, workers
from fakecuda._compile.errors import CompileFailure
from fakecuda._compile.file_names import absolute
from fakecuda._compile.wheels import NVRTC_LIBRARIES, wheel_file

# After one of these, NVRTC leaves some optimisations off for the rest of the process, and so in the cache.
_UNOPTIMISED = ("--device-debug", "--Ofast-compile", "--dopt")

# With this NVRTC prints the preprocessor's output, stops, and always reports a failure.
PREPROCESS_ONLY = "-Xcudafe=--no_line_commands"
_PRINT_HEADERS = "-Xcudafe=--trace_includes"


class CompilerOutput(NamedTuple):
    ptx: str | None  # None if the compilation failed
    log: str
    files_read: Sequence[str] = ()  # from the disk, by the compiler's own account
    preprocessed: str = ""


def compile_program(source: str, name: str, headers: Mapping[str, str], options: Sequence[str]) -> CompilerOutput:
    """`headers` are found by name, before any include folder."""
    libraries = [wheel_file(path) for path in NVRTC_LIBRARIES]
    if None in libraries:
        raise CompileFailure("NVRTC 13.0 is not installed. Run: pip install 'nvidia-cuda-nvrtc==13.0.*'")
    only_preprocesses = PREPROCESS_ONLY in options
    (ptx, log), printed = workers.call(
        worker_main.run_nvrtc,
        libraries,
        absolute(os.curdir),
        text.encode(source),
        text.encode(name),
        {text.encode(header): text.encode(content) for header, content in headers.items()},
        [text.encode(option) for option in (options if only_preprocesses else [*options, _PRINT_HEADERS])],
        kind=" ".join(option for option in options if option.startswith(_UNOPTIMISED)),
    )
    if only_preprocesses:
        return CompilerOutput(None, text.decode(log), preprocessed=text.decode(printed))
    files = [line for line in dict.fromkeys(os.fsdecode(printed).split("\n")) if os.path.isabs(line)]
    return CompilerOutput(None if ptx is None else text.decode(ptx), text.decode(log), files)
