"""A source with its options and search path. A cache hit needs no more than this."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Literal

from fakecuda import __version__
from fakecuda._compile import dialect, text, wheels
from fakecuda._compile.cache import Cache
from fakecuda._compile.images.image import Image
from fakecuda._compile.locations.source_map import remember_string
from fakecuda._compile.options.command_line import Options
from fakecuda._compile.options.nvcc_flags import fatal
from fakecuda._compile.sources.dependencies import Dependencies
from fakecuda._compile.sources.search_path import search_path
from fakecuda._settings import settings


def compile_source(
    source: str | bytes,
    arguments: Iterable[str] = (),
    *,
    path: str | None = None,
    cache_dir: str | Literal[False] | None = None,
) -> Image:
    """Compile as `nvcc --cubin *arguments` would. `path` is the source's file, if it has one."""
    job = Job(source, [*arguments, "-G"] if settings.debug else arguments, path)
    cache = None if cache_dir is False else Cache(cache_dir)
    key = job.key()
    image = cache.load(key) if cache else None
    if image is None:
        from fakecuda._compile import build

        dependencies = Dependencies()
        image = build.compile_job(job, dependencies)
        if cache and dependencies.is_repeatable:
            cache.store(key, image, dependencies.states)
    if job.options.phase == "ptx":
        remember_string(image)
    return image


def preprocess(source: str, arguments: Iterable[str]) -> str:
    """The text that the compiler sees after the preprocessor."""
    from fakecuda._compile import build

    return build.preprocess_job(Job(source, arguments, None))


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
