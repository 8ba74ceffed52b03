"""Runs the compiler on a job, and makes an image or a failure of the outcome."""

from __future__ import annotations

import os
import re

from fakecuda._compile import diagnostics, dialect, includes, text, wheels
from fakecuda._compile.dialect.remedies import compile_as_nvcc
from fakecuda._compile.dialect.scanning import nesting_depth
from fakecuda._compile.errors import CompileFailure
from fakecuda._compile.file_names import CUDA_HEADERS, OWN_HEADERS, STRING_SOURCE, absolute, string_source_name
from fakecuda._compile.image import Image
from fakecuda._compile.job import Job
from fakecuda._compile.source_map import SourceMap
from fakecuda._compile.unit import Unit

_MAX_NESTING = 1000  # at twice this, NVRTC overflows its stack and takes the process with it


def compile_job(job: Job) -> Image:
    unit, ptx, log = _run_compilers(job)
    shown = diagnostics.for_user(log, job.options.shows_resources)
    if ptx is None or (job.options.warnings_are_errors and diagnostics.has_warning(shown)):
        raise _failure(job, log)
    ptx, sources = _name_files(job, ptx)
    return Image(
        ptx=ptx,
        sources=sources,
        kernels=diagnostics.kernel_resources(log),
        frames=diagnostics.function_frames(log),
        architecture=job.options.architecture,
        assembler_options=tuple(job.options.assembler_options),
        deprecations=unit.deprecations,
        log=shown.strip(),
    )


def preprocess_job(job: Job) -> str:
    import tempfile

    with tempfile.NamedTemporaryFile() as output:
        # With these NVRTC stops after the preprocessor, and always reports a failure.
        flags = ("-Xcudafe=--no_line_commands", f"-Xcudafe=--output={output.name}")
        _, _, log = compile_as_nvcc(_for_nvrtc(job).with_options(*flags))
        if diagnostics.files_with_errors(log):
            raise _failure(job, log)
        return text.read(output.name)


def _for_nvrtc(job: Job) -> Unit:
    for name, source in {job.path or STRING_SOURCE: job.source, **job.unit.originals}.items():
        if nesting_depth(source) > _MAX_NESTING:
            raise CompileFailure(f"{name}: error: brackets are nested deeper than the limit of {_MAX_NESTING}\n")
    folders = [*job.folders, dialect.INCLUDE_FOLDER, *wheels.include_folders()]
    return job.unit.with_options(*job.options.for_nvrtc(), *(f"--include-path={folder}" for folder in folders))


def _run_compilers(job: Job) -> tuple[Unit, str | None, str]:
    unit, ptx, log = compile_as_nvcc(_for_nvrtc(job))
    if ptx is not None or unit.deprecations:
        return unit, ptx, log
    from fakecuda._compile import real_nvcc

    is_beyond_nvrtc = diagnostics.may_need_nvcc(log)
    if not real_nvcc.is_available():
        return unit, None, log + real_nvcc.ADVICE * is_beyond_nvrtc
    source = includes.with_name(job.source, job.path or STRING_SOURCE)
    own_folders = [os.path.dirname(job.path)] if job.path else []
    ptx, nvcc_log = real_nvcc.compile_program(source, job.options, [*own_folders, *job.folders])
    # For a plain mistake both say the same, and our advice is written for NVRTC's words.
    return job.unit, ptx, nvcc_log if ptx is not None or is_beyond_nvrtc else log


def _failure(job: Job, log: str) -> CompileFailure:
    shown = diagnostics.for_user(log, job.options.shows_resources)
    return CompileFailure(shown + diagnostics.advice(log, job.ignored_folders) + _where_written(job, log))


def _where_written(job: Job, log: str) -> str:
    """A note that leads from the first error in a string to its line in the user's file."""
    error = re.search(rf"(?m)^{STRING_SOURCE}\((\d+)\): (?:catastrophic )?error", log)
    if job.path or error is None:
        return ""
    name = string_source_name(job.source)
    location = SourceMap([Image("", {name: job.source})]).locate_line(name, int(error[1]))
    return "" if location.file == STRING_SOURCE else f"fakecuda: {STRING_SOURCE}({error[1]}) is {location}\n"


def _name_files(job: Job, ptx: str) -> tuple[str, dict[str, str]]:
    """Make the PTX's file names independent of this process, and collect the text of those that are the user's."""
    main_path = job.path or absolute(STRING_SOURCE)
    main_name = job.path or string_source_name(job.source)
    prefixes = {dialect.INCLUDE_FOLDER: OWN_HEADERS} | dict.fromkeys(wheels.include_folders(), CUDA_HEADERS)
    sources = {main_name: job.source}

    def rename(directive: re.Match[str]) -> str:
        name = absolute(text.unquote(directive[2]))
        if name == main_path:
            name = main_name
        elif name in job.unit.originals:
            sources[name] = job.unit.originals[name]
        elif folder := next(filter(name.startswith, prefixes), None):
            name = prefixes[folder] + name.removeprefix(folder)
        return directive[1] + text.quote(name)

    return re.sub(r'(?m)^([ \t]*\.file\s+\d+\s+)(".*")', rename, ptx), sources
