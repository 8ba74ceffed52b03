"""NVIDIA's nvcc, from the `nvcc` extra, for sources that NVRTC cannot compile or cannot judge.

nvcc builds shell commands from its arguments and from the paths of its folder and its source. So it sees only names
of our choosing, and the user's folders and macros reach g++ in a response file.
"""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence

from fakecuda._compile import text
from fakecuda._compile.compilers import worker_main, workers
from fakecuda._compile.compilers.nvrtc import CompilerOutput
from fakecuda._compile.dialect import INCLUDE_FOLDER
from fakecuda._compile.errors import CompileFailure
from fakecuda._compile.file_names import STRING_SOURCE
from fakecuda._compile.options.command_line import Options
from fakecuda._compile.sources.search_path import SearchPath
from fakecuda._compile.wheels import include_folders, wheel_file

ADVICE = (
    "fakecuda: this source may need a GNU extension or a part of the C++ library that NVRTC lacks.\n"
    "With g++ and the nvcc extra "
    "(pip install 'fakecuda[nvcc]'), fakecuda compiles such sources with NVIDIA's nvcc.\n"
)
_PTX, _RESPONSE_FILE, _FILES_READ, _TOOLKIT = "kernel.ptx", "host-options", "files-read", "toolkit"
# Nothing else reaches the tools: they obey dozens of variables that the cache key does not cover.
_KEPT_VARIABLES = ("PATH", "LD_LIBRARY_PATH")


def is_available() -> bool:
    return wheel_file("bin/nvcc") is not None and shutil.which("g++") is not None


def compile_program(source: str, options: Options, search: SearchPath) -> CompilerOutput:
    """`source` names itself with `#line`. Its file is named in the PTX as NVRTC would name it."""
    host_options = [*options.macros(), "-include", "cuda_runtime.h", "-idirafter", INCLUDE_FOLDER]
    host_options += [f"-iquote{folder}" for folder in [search.own_folder, *search.quote_folders] if folder]
    host_options += [f"-I{folder}" for folder in [*search.folders, *include_folders()]]
    for header in search.pre_includes:
        nearby = os.path.join(search.current_folder or "", header)
        host_options += ["-include", nearby if os.path.isabs(nearby) and os.path.isfile(nearby) else header]
    response = "\n".join(re.sub(r"(?s)\W", r"\\\g<0>", word) for word in host_options)
    status, files, log = _run(
        [f"./{_TOOLKIT}/bin/nvcc", *options.for_nvcc(), f"-Xcompiler=@{_RESPONSE_FILE}", "--keep", STRING_SOURCE],
        {STRING_SOURCE: text.encode(source), _RESPONSE_FILE: text.encode(response)},
        {_TOOLKIT: str(wheel_file("bin/nvcc")).removesuffix("/bin/nvcc")},
    )
    if status or _PTX not in files or _FILES_READ not in files:
        return CompilerOutput(None, log or f"error: nvcc ended with status {status}, and no output\n")
    ptx = re.sub(r'(?m)^([ \t]*\.file\s+\d+\s+")[^"]*/fakecuda-nvcc-\w+/', r"\1", text.decode(files[_PTX]))
    return CompilerOutput(ptx, log, _prerequisites(os.fsdecode(files[_FILES_READ])))


def check_host_options(words: Sequence[str]) -> None:
    """Only g++ knows its warnings and features, so they are checked where it is installed."""
    if words and shutil.which("g++"):
        _, _, log = _run(["g++", *words, "-E", "-x", "c++", os.devnull, "-o", "empty.ii"], {}, {})
        # Another processor's g++ has other machine options than the GPU's host.
        kinds = "fWm" if os.uname().machine == "x86_64" else "fW"
        if re.search(rf"error: unrecognized command.line option '-[{kinds}]", log):
            raise CompileFailure(log)


def _run(
    command: list[str], inputs: Mapping[str, bytes], links: Mapping[str, str]
) -> tuple[int, dict[str, bytes], str]:
    environment = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    environment["SUNPRO_DEPENDENCIES"] = _FILES_READ  # g++ lists there all that it reads, as a rule for make
    (status, files), printed = workers.call(
        worker_main.run_command, command, environment, _plain_temporary_folder(), inputs, links, [_PTX, _FILES_READ]
    )
    return status, files, text.decode(printed)


def _plain_temporary_folder() -> str:
    try:
        folder = os.path.realpath(tempfile.gettempdir())
    except OSError as error:
        raise CompileFailure(f"error: nvcc needs a temporary folder with room: {error}\n") from None
    return folder if re.fullmatch(r"[\w/.+-]+", folder) else "/tmp"


def _prerequisites(rules: str) -> list[str]:
    words = re.findall(r"(?:\\[ \t#]|\S)+", rules.replace("\\\n", " "))
    paths = (re.sub(r"\\([ \t#])", r"\1", word).replace("$$", "$") for word in words)
    return [path for path in dict.fromkeys(paths) if os.path.isabs(path)]
