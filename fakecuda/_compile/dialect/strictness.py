"""Mistakes that nvcc refuses and NVRTC does not.

NVRTC can be told to, but then it also refuses something near that nvcc allows. A workaround takes the option back.
"""

from __future__ import annotations

import re

from fakecuda._compile.sources.unit import TranslationUnit

_JUMPS = ("--diag-error=546",)
_PASTES = ("-Xcudafe=--check_concatenations", "--diag-error=1665")


def with_checks(unit: TranslationUnit) -> TranslationUnit:
    """For a `goto` past an initialisation, and a `##` that gives two tokens."""
    text = _all_text(unit)
    return unit.with_options(*_JUMPS * ("goto" in text), *_PASTES * ("##" in text))


def case_labels(unit: TranslationUnit, log: str) -> TranslationUnit | None:
    """A `case` may pass an initialisation."""
    jumps = re.findall(r"error: transfer of control bypasses.*\n(?:  .*\n)*?  (.*)\n  (\s*)\^", log)
    if not jumps or any(line[len(indent) :].startswith("goto") for line, indent in jumps):
        return None
    return _without(unit, _JUMPS)


def pasted_commas(unit: TranslationUnit, log: str) -> TranslationUnit | None:
    """g++ allows `, ## __VA_ARGS__`, which the libraries' macros may have too."""
    refused = set(re.findall(r'error: concatenation with .* in macro "(\w+)"', log))
    if not refused:
        return None
    bodies = dict(re.findall(r"#\s*define\s+(\w+)((?:\\\n|.)*)", _all_text(unit)))
    is_mistake = any(name in bodies and not re.search(r",[\s\\]*##", bodies[name]) for name in refused)
    return None if is_mistake else _without(unit, _PASTES)


def _all_text(unit: TranslationUnit) -> str:
    return "\n".join(unit.texts)


def _without(unit: TranslationUnit, options: tuple[str, ...]) -> TranslationUnit:
    return unit._replace(options=tuple(option for option in unit.options if option not in options))
