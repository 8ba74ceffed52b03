"""Gives a source's image from the cache, or else from the compilers, which are imported only then."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from fakecuda._compile.cache import Cache
from fakecuda._compile.errors import CompileFailure
from fakecuda._compile.images.image import Image
from fakecuda._compile.job import Job
from fakecuda._compile.locations.source_map import remember_string
from fakecuda._compile.sources.dependencies import Dependencies
from fakecuda._settings import settings
from fakecuda._timing import timed


@timed("compiling")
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
    if image.deprecations and settings.cuda13_only:
        reasons = "".join(f"error: {message}\n" for message in image.deprecations)
        raise CompileFailure(f"{reasons}fakecuda: the cuda13_only setting refuses this source\n")
    if job.options.phase == "ptx":
        remember_string(image)
    return image


def preprocess(source: str, arguments: Iterable[str]) -> str:
    """The text that the compiler sees after the preprocessor."""
    from fakecuda._compile import build

    return build.preprocess_job(Job(source, arguments, None))
