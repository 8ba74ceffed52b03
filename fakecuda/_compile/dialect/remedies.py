"""Compiles, and applies the remedy for each failure that nvcc would not have had.

A remedy waits for its failure because it takes names, or accepts code, that other sources must not get.
"""

from __future__ import annotations

from collections.abc import Callable

from fakecuda._compile import nvrtc
from fakecuda._compile.dialect import (
    device_runtime,
    float_constants,
    gnu_extensions,
    host_code,
    legacy_textures,
    legacy_warp,
    pointer_casts,
    reserved_names,
    standard_library,
    trailing_attributes,
)
from fakecuda._compile.dialect.header_aliases import ALIAS_HEADERS
from fakecuda._compile.dialect.respelling import as_under_nvcc, with_host_compilers_macros
from fakecuda._compile.includes import MISSED_COMPUTED
from fakecuda._compile.nvrtc import Outcome
from fakecuda._compile.unit import Unit

# Each gets the unit and the log of its failure, and gives None unless it has a cure.
_REMEDIES: list[Callable[[Unit, str], Unit | None]] = [
    pointer_casts.remedy,  # first, while the log's columns still hold
    legacy_warp.remedy,
    legacy_textures.remedy,
    gnu_extensions.builtins,
    gnu_extensions.compound_literals,
    gnu_extensions.designated_initializers,
    gnu_extensions.macros_after_strings,
    device_runtime.remedy,
    standard_library.remedy,
    host_code.remedy,
    float_constants.remedy,
    gnu_extensions.wide_identifiers,
]


def compile_as_nvcc(unit: Unit) -> tuple[Unit, Outcome]:
    """The unit with the remedies that it needed, and what came of it."""
    as_for_nvcc = unit.with_texts(with_host_compilers_macros)
    cured, outcome = _compile_with_remedies(as_for_nvcc)
    # A portable source has branches that suit NVRTC better.
    if outcome.ptx is None and as_for_nvcc != unit and not MISSED_COMPUTED.search(outcome.log):
        other, retried = _compile_with_remedies(unit)
        if retried.ptx is not None or MISSED_COMPUTED.search(retried.log):
            return other._replace(is_doubtful=True), retried
    return cured, outcome


def _compile_with_remedies(unit: Unit) -> tuple[Unit, Outcome]:
    unit = host_code.with_constant_arrays_checked(unit).with_texts(as_under_nvcc).with_header("fakecuda/prelude.h")
    unit = trailing_attributes.moved_to_their_types(unit).with_check(reserved_names.clashes)
    unused = list(_REMEDIES)
    while True:
        options = [*unit.options, *(f"--pre-include={name}" for name in unit.pre_includes)]
        outcome = nvrtc.compile_program(unit.source, unit.path, {**ALIAS_HEADERS, **unit.headers}, options)
        if outcome.ptx is not None:
            errors = "".join(check(outcome.ptx) for check in unit.checks)
            return unit, Outcome(None, errors) if errors else outcome
        tried = unit
        for remedy in list(unused):
            if cured := remedy(unit, outcome.log):
                unit = cured
                unused.remove(remedy)
        if unit is tried:
            return unit, outcome
