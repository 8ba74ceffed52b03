"""Casts of a pointer to a narrower integer, as in `(int)pointer % 16`. nvcc only warns of them."""

from __future__ import annotations

import re
from functools import partial

from fakecuda._compile.sources.unit import TranslationUnit

# Not in a template, where the same cast may also get a float.
_REFUSAL = re.compile(r"(?m)^.*\((\d+)\): error: invalid type conversion\n  (.*)\n  (\s*)\^\n(?! +detected during)")
_INTEGER = r"(?:\b(?:unsigned|signed|int|short|char|uint|u?int(?:8|16|32)_t)\b\s*)+"
_CAST = re.compile(rf"\(\s*({_INTEGER})\)|({_INTEGER})(?=\()")


def workaround(unit: TranslationUnit, log: str) -> TranslationUnit | None:
    places = {(int(line), len(indent), line_text) for line, line_text, indent in _REFUSAL.findall(log)}
    patched = unit.with_texts(partial(_through_size_t, sorted(places, reverse=True)))
    return None if patched == unit else patched


def _through_size_t(places: list[tuple[int, int, str]], text: str) -> str:
    written = text.split("\n")  # line 1 follows the `#line`
    lines = list(written)
    for line, column, line_text in places:
        if line < len(lines) and written[line].startswith(line_text) and (cast := _CAST.match(lines[line], column)):
            lines[line] = f"{lines[line][:column]}({cast[1] or cast[2]})(size_t){lines[line][cast.end() :]}"
    return "\n".join(lines)
