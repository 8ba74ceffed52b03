"""Runs the compiler on a job, and makes an image or a failure of the output."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

from fakecuda._compile import dialect, text, wheels
from fakecuda._compile.compilers import diagnostics, nvrtc, ptxas
from fakecuda._compile.compilers.nvrtc import CompilerOutput
from fakecuda._compile.dialect.scanning import is_nested_deeper
from fakecuda._compile.dialect.workarounds import compile_as_nvcc
from fakecuda._compile.errors import CompileFailure
from fakecuda._compile.file_names import (
    CUDA_HEADERS,
    OWN_HEADERS,
    STRING_SOURCE,
    absolute,
    looks_like_library_file,
    string_source_name,
)
from fakecuda._compile.images.image import Image
from fakecuda._compile.job import Job
from fakecuda._compile.locations.source_map import SourceMap
from fakecuda._compile.sources.dependencies import Dependencies
from fakecuda._compile.sources.includes import IncludeResolver, with_name
from fakecuda._compile.sources.unit import TranslationUnit

_WARNINGS_OF_NVRTC = {"all-warnings", "deprecated-declarations"}  # the kinds for `-Werror` that need no nvcc
_NEEDS_CPP17 = r"requires at least C\+\+ ?17"
_RAISED_STANDARD = (
    "Thrust, CUB and libcu++ do not compile below C++17 with CUDA 13. "
    "fakecuda raises the standard; for a GPU, use -std=c++17"
)
_MAX_NESTING = 1000  # NVRTC recurses for each level, and a deeper source could overflow its stack


def compile_job(job: Job, dependencies: Dependencies) -> Image:
    """Notes in `dependencies` what the compilers found on the disk."""
    resolver = _resolve_includes(job, dependencies)
    unit, output = _run_compilers(job, resolver)
    if output.ptx is None and re.search(_NEEDS_CPP17, output.log) and job.options.raise_standard():
        unit, output = _run_compilers(job, resolver)
        unit = unit.with_deprecation(_RAISED_STANDARD)
    shown = diagnostics.for_user(output.log, job.options.shows_resources)
    if output.ptx is None or ("all-warnings" in job.options.fatal_warnings and diagnostics.has_warning(shown)):
        raise _failure(job, output.log)
    _note_files_read(job, output.files_read, dependencies)
    dependencies.is_repeatable &= not resolver.reads_the_clock(*job.options.macros())
    ptx, sources = _name_files(job, output.ptx, resolver.originals)
    return Image(
        ptx=ptx,
        sources=sources,
        kernels=ptxas.kernel_resources(output.log),
        frames=ptxas.function_frames(output.log),
        architecture=job.options.architecture,
        ptxas_options=tuple(job.options.ptxas_options),
        deprecations=unit.deprecations,
        log=shown.strip(),
    )


def preprocess_job(job: Job) -> str:
    _, output = _run_nvrtc(job, _resolve_includes(job, Dependencies()), nvrtc.PREPROCESS_ONLY)
    if diagnostics.files_with_errors(output.log):
        raise _failure(job, output.log)
    return output.preprocessed


def _resolve_includes(job: Job, dependencies: Dependencies) -> IncludeResolver:
    _check_nesting(job.path or STRING_SOURCE, job.source)
    return IncludeResolver(job.source, job.path_as_given, job.search, dependencies)


def _check_nesting(name: str, source: str) -> None:
    if is_nested_deeper(source, _MAX_NESTING):
        raise CompileFailure(f"{name}: error: brackets are nested deeper than the limit of {_MAX_NESTING}\n")


def _packaged_folders() -> list[str]:
    """The key has their versions, so their files need no watching."""
    return [dialect.INCLUDE_FOLDER, *wheels.include_folders()]


def _run_nvrtc(job: Job, resolver: IncludeResolver, *options: str) -> tuple[TranslationUnit, CompilerOutput]:
    folders = (f"--include-path={folder}" for folder in [*job.search.folders, *_packaged_folders()])
    options = (*job.options.for_nvrtc(), *folders, *options)
    while True:
        unit = resolver.unit()
        for name, header in unit.originals.items():
            _check_nesting(name, header)
        unit, output = compile_as_nvcc(unit.with_options(*options))
        if output.ptx is not None or not resolver.supply_missed(output.log):
            return unit, output


def _run_compilers(job: Job, resolver: IncludeResolver) -> tuple[TranslationUnit, CompilerOutput]:
    unit, output = _run_nvrtc(job, resolver)
    needs_nvcc_check = unit.needs_nvcc_check or not _WARNINGS_OF_NVRTC.issuperset(job.options.fatal_warnings)
    is_settled = bool(unit.deprecations) or (output.ptx is not None and not needs_nvcc_check)
    if is_settled and not job.options.host.unchecked:
        return unit, output
    from fakecuda._compile.compilers import real_nvcc

    real_nvcc.check_host_options(job.options.host.unchecked)
    if is_settled:
        return unit, output
    is_beyond_nvrtc = output.ptx is None and diagnostics.may_need_nvcc(output.log)
    if not real_nvcc.is_available():
        return unit, output._replace(log=output.log + real_nvcc.ADVICE * is_beyond_nvrtc)
    source = with_name(job.source, job.path_as_given or STRING_SOURCE)
    second = real_nvcc.compile_program(source, job.options, job.search)
    if second.ptx is not None:
        for path in second.files_read:
            if not looks_like_library_file(path):
                resolver.add_read_by_nvcc(path)
        return unit, second
    if output.ptx is not None:
        return unit, second if diagnostics.blames_the_source(second.log) else output
    # For a plain mistake both say the same, and our advice is written for NVRTC's words.
    return unit, second if is_beyond_nvrtc else output


def _note_files_read(job: Job, paths: Sequence[str], dependencies: Dependencies) -> None:
    packaged = tuple(os.path.join(folder, "") for folder in _packaged_folders())
    for path in paths:
        if not path.startswith(packaged):
            dependencies.add_read_by_compiler(path)
    folders = [*job.search.quote_folders, *job.search.folders]
    dependencies.add_shadowing_paths(paths, [*folders, *packaged], folders)


def _failure(job: Job, log: str) -> CompileFailure:
    shown = diagnostics.for_user(log, job.options.shows_resources)
    return CompileFailure(shown + diagnostics.advice(log, job.search.ignored_folders) + _where_written(job, log))


def _where_written(job: Job, log: str) -> str:
    """A note that leads from the first error in a string to its line in the user's file."""
    error = re.search(rf"(?m)^{STRING_SOURCE}\((\d+)\): (?:catastrophic )?error", log)
    if job.path or error is None:
        return ""
    name = string_source_name(job.source)
    location = SourceMap([Image("", {name: job.source})]).locate_line(name, int(error[1]))
    return "" if location.file == STRING_SOURCE else f"fakecuda: {STRING_SOURCE}({error[1]}) is {location}\n"


def _name_files(job: Job, ptx: str, headers: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """Make the PTX's file names independent of this process, and collect the text of those that are the user's."""
    main_path = job.path or absolute(STRING_SOURCE)
    main_name = job.path or string_source_name(job.source)
    prefixes = {dialect.INCLUDE_FOLDER: OWN_HEADERS} | dict.fromkeys(wheels.include_folders(), CUDA_HEADERS)
    sources = {main_name: job.source}

    def rename(directive: re.Match[str]) -> str:
        name = absolute(text.unquote(directive[2]))
        if name == main_path:
            name = main_name
        elif name in headers:
            sources[name] = headers[name]
        elif folder := next(filter(name.startswith, prefixes), None):
            name = prefixes[folder] + name.removeprefix(folder)
        return directive[1] + text.quote(name)

    return re.sub(r'(?m)^([ \t]*\.file\s+\d+\s+)(".*")', rename, ptx), sources
