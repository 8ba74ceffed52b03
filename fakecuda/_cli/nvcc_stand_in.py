"""The `nvcc` on PATH under `fakecuda run`.

It compiles device code alone (`--cubin`, `--fatbin`, `--ptx`) with NVRTC, which needs no extra and gives modules that
fakecuda loads. Whole programs go to `fakecuda nvcc`.
"""

from __future__ import annotations

import os
import signal
import sys

from fakecuda import _cli, _compile
from fakecuda._compile import text
from fakecuda._compile.options.command_line import Options
from fakecuda._compile.options.nvcc_flags import fatal

_DEVICE_PHASES = {dashes + phase for dashes in ("-", "--") for phase in ("cubin", "fatbin", "ptx")}


def main(arguments: list[str]) -> int:
    if "--version" in arguments or "-V" in arguments:
        print(_compile.version_banner(), end="")
        return 0
    if _DEVICE_PHASES.isdisjoint(arguments):
        return _cli.main(["nvcc", *arguments])
    try:
        _compile_files(arguments)
    except _compile.CompileFailure as failure:
        print(failure.log, end="", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


def _compile_files(arguments: list[str]) -> None:
    options = Options(arguments)
    if not options.inputs:
        raise fatal("No input files specified; use option --help for more information")
    if options.output and len(options.inputs) > 1:
        raise fatal("A single input file is required for a non-link phase when an outputfile is specified")
    for path in options.inputs:
        stem = os.path.splitext(os.path.basename(path))[0]
        try:
            _compile_file(
                path, options.output or os.path.join(options.output_folder, f"{stem}.{options.phase}"), arguments
            )
        except OSError as error:
            raise fatal(f"Could not open '{error.filename or '-'}': {error.strerror}") from None


def _compile_file(path: str, output: str, arguments: list[str]) -> None:
    with open(path, "rb") as file:
        image = _compile.compile_source(file.read(), arguments, path=path)
    for message in filter(None, [image.log, *(f"nvcc warning : {message}" for message in image.deprecations)]):
        print(message, file=sys.stderr)
    content = text.encode(image.ptx) if Options(arguments).phase == "ptx" else image.to_bytes()
    if output == "-":
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
        return
    text.write_whole(output, content)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
