"""A source with its options and search path. A cache hit needs no more than this."""

from __future__ import annotations

import os
from collections.abc import Iterable

from fakecuda._compile import dialect, text, wheels
from fakecuda._compile.options.command_line import Options
from fakecuda._compile.options.nvcc_flags import fatal
from fakecuda._compile.sources.search_path import search_path
from fakecuda._version import __version__


class Job:
    def __init__(self, source: str | bytes, arguments: Iterable[str], path: str | None) -> None:
        self.source = text.decode(source)
        self.options = Options(arguments, in_empty_folder=path is None)
        self.path_as_given = path
        self.path = path and os.path.abspath(path)
        if "\0" in self.source:
            line = self.source.count("\n", 0, self.source.index("\0")) + 1
            raise fatal(f"The source has a NUL character in line {line}")
        if path is None:
            _check_for_pycuda(self.options)
        self.search = search_path(self.options.host, path)

    def key(self) -> str:
        """With the files that the compiler reads, this decides the image. Where the packages are installed does not."""
        options = self.options
        inputs = (
            (self.source, self.path, self.path_as_given, self.search),
            (options.for_nvrtc(), options.for_nvcc(), options.architecture),
            (options.host.unchecked, options.shows_resources),
            (__version__, wheels.wheel_versions(), dialect.fingerprint()),
        )
        return text.digest(ascii(inputs).encode())


def _check_for_pycuda(options: Options) -> None:
    """PyCUDA names the input and the phase, and then reads the file that nvcc writes by default."""
    if options.inputs:
        raise fatal(f"Don't know what to do with '{options.inputs[0]}'")
    wanted = f"kernel.{options.phases[0] if options.phases else options.phase}"
    written = os.path.join(options.output_folder, options.output or f"kernel.{options.phase}")
    if os.path.normpath(written) != wanted:
        raise fatal(f"With these options nvcc does not write {wanted}, which PyCUDA reads")
