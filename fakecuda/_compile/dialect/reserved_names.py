"""The names that nvcc takes in every source, since it includes the C library's headers and the runtime's.

reserved_names.txt has each declaration, with `@` for the name, above the names that it declares. The rest are under
"used". tests/compile/verdicts/record_names.py makes it.
"""

from __future__ import annotations

import os
import re
from functools import cache

from fakecuda._compile import text
from fakecuda._compile.dialect import scanning
from fakecuda._compile.sources.unit import TranslationUnit

_USED = "used"
_TYPES = ("struct", "typedef")
_PLACE = "<the C library, which nvcc includes in every source>"
_NO_NAME = re.compile(r"[^A-Za-z_$\s]|(?:int|float|double|char|long|short|unsigned|bool|true|false)\b")


@cache
def _declarations() -> dict[str, str]:
    table = text.read(os.path.join(os.path.dirname(__file__), "reserved_names.txt"))
    groups = re.findall(r"(?m)^(\S.*)\n((?: .*\n)+)", table)
    return {name: declaration for declaration, names in groups for name in names.split()}


def with_c_library(unit: TranslationUnit) -> TranslationUnit:
    """Declare the types that the source names, and the names that it may declare too, so that NVRTC finds a clash."""
    known = _declarations()
    names: set[str] = set()
    for source in unit.texts:
        code = scanning.code_only(source)
        names.update(re.findall(r"\w+", scanning.namespace_scope_only(code, with_enumerators=True)))
        names.update(name for name in set(re.findall(r"\w+", code)) if known.get(name, "").startswith(_TYPES))
    lines = [known[name].replace("@", name) for name in sorted(names) if known.get(name, _USED) != _USED]
    header = "".join(f"#line 1 {text.quote(_PLACE)}\n{line}\n" for line in lines)
    return unit.with_generated_header("fakecuda-c-library", header) if lines else unit


def broken_by_macros(unit: TranslationUnit) -> str:
    """The errors for options such as `-Dcount=4`, which also replace the name in those headers."""
    macros = (re.fullmatch(r"(?s)-D(\w+)(?:=(.*))?", option) for option in unit.options)
    return "".join(
        f"<command-line>: error: the headers that nvcc includes in every source use the name '{macro[1]}', "
        f"and {macro[0]} breaks them. Rename the macro, or #define it in the source\n"
        for macro in macros
        if macro and macro[1] in _declarations() and (macro[2] is None or _NO_NAME.match(macro[2]))
    )
