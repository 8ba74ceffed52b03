"""Compiles, and applies the workaround for each failure that nvcc would not have had.

A workaround waits for its failure because it takes names, or accepts code, that other sources must not get.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from fakecuda._compile.compilers import nvrtc
from fakecuda._compile.compilers.nvrtc import CompilerOutput
from fakecuda._compile.dialect import (
    device_runtime,
    float_constants,
    gnu_extensions,
    host_code,
    host_references,
    legacy_textures,
    legacy_warp,
    pointer_casts,
    reserved_names,
    standard_library,
    strictness,
    trailing_attributes,
)
from fakecuda._compile.dialect.header_aliases import ALIAS_HEADERS
from fakecuda._compile.dialect.rewrites import as_under_nvcc, with_host_compilers_macros
from fakecuda._compile.sources.includes import MISSED_COMPUTED
from fakecuda._compile.sources.unit import TranslationUnit

# Each gets the unit and the log of its failure, and gives None unless it applies.
_WORKAROUNDS: list[Callable[[TranslationUnit, str], TranslationUnit | None]] = [
    pointer_casts.workaround,  # first, while the log's columns still hold
    legacy_warp.workaround,
    legacy_textures.workaround,
    gnu_extensions.builtins,
    gnu_extensions.compound_literals,
    gnu_extensions.designated_initializers,
    gnu_extensions.macros_after_strings,
    device_runtime.workaround,
    standard_library.workaround,
    host_code.workaround,
    float_constants.workaround,
    gnu_extensions.wide_identifiers,
    strictness.case_labels,
    strictness.pasted_commas,
]


def compile_as_nvcc(unit: TranslationUnit) -> tuple[TranslationUnit, CompilerOutput]:
    """The unit with the workarounds that it needed, and what came of it."""
    as_for_nvcc = unit.with_texts(with_host_compilers_macros)
    patched, output = _compile_with_workarounds(as_for_nvcc)
    # A portable source has branches that suit NVRTC better.
    if output.ptx is None and as_for_nvcc != unit and not _is_final(output.log):
        other, retried = _compile_with_workarounds(unit)
        if retried.ptx is not None or MISSED_COMPUTED.search(retried.log):
            return other._replace(needs_nvcc_check=True), retried
    return patched, output


def _is_final(log: str) -> bool:
    """No other branch helps if the source itself refuses nvcc, or if a header is yet to be supplied."""
    return bool(re.search(r"#error directive: (?!NVRTC has no)", log) or MISSED_COMPUTED.search(log))


def _compile_with_workarounds(unit: TranslationUnit) -> tuple[TranslationUnit, CompilerOutput]:
    if errors := reserved_names.broken_by_macros(unit):
        return unit, CompilerOutput(None, errors)
    unit = host_code.with_constant_arrays_checked(unit).with_texts(as_under_nvcc).with_header("fakecuda/prelude.h")
    unit = reserved_names.with_c_library(trailing_attributes.moved_to_their_types(unit))
    unit = gnu_extensions.with_empty_members(strictness.with_checks(unit))
    unused = list(_WORKAROUNDS)
    with_host_code = None
    while (output := _compile(unit)).ptx is None:
        tried = unit
        for workaround in list(unused):
            if patched := workaround(unit, output.log):
                unit = patched
                unused.remove(workaround)
                if workaround is host_code.workaround:
                    with_host_code = tried, output.log
        if unit is tried:
            return unit, output
    errors = "".join(check(output.ptx) for check in unit.checks)
    errors = errors or _references_to_host_code(unit, *(with_host_code or (unit, "")), output.ptx)
    return unit, CompilerOutput(None, errors) if errors else output


def _compile(unit: TranslationUnit) -> CompilerOutput:
    options = [*unit.options, *(f"--pre-include={name}" for name in unit.pre_includes)]
    return nvrtc.compile_program(unit.source, unit.path, {**ALIAS_HEADERS, **unit.headers}, options)


def _references_to_host_code(patched: TranslationUnit, refused: TranslationUnit, log: str, ptx: str) -> str:
    """`refused` has the texts to which `log` points, and `patched` has the options and headers that they need."""
    functions, variables = host_code.declarations(log)
    marked = host_references.marked(refused, [*functions, *variables, *host_code.constant_arrays(refused)])
    if marked is None:
        return ""
    marked = patched._replace(source=marked.source, headers={**patched.headers, **marked.headers})
    return host_references.errors(refused, _compile(host_references.for_front_end(marked)).log, ptx)
