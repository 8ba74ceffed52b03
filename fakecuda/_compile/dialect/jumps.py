"""A `goto` past an initialisation, which nvcc refuses. Of a `case` past one it only warns, as NVRTC does of both."""

from __future__ import annotations

import re

from fakecuda._compile.unit import Unit

_BYPASS_IS_AN_ERROR = "--diag-error=546"


def with_gotos_checked(unit: Unit) -> Unit:
    has_goto = any("goto" in text for text in (unit.source, *unit.headers.values()))
    return unit.with_options(_BYPASS_IS_AN_ERROR) if has_goto else unit


def remedy(unit: Unit, log: str) -> Unit | None:
    jumps = re.findall(r"error: transfer of control bypasses.*\n(?:  .*\n)*?  (.*)\n  (\s*)\^", log)
    if not jumps or any(line[len(indent) :].startswith("goto") for line, indent in jumps):
        return None
    return unit._replace(options=tuple(option for option in unit.options if option != _BYPASS_IS_AN_ERROR))
