"""Constants that are computed from others, as in `const float TAU = 2 * PI;`. nvcc folds them, and NVRTC does not."""

from __future__ import annotations

import re
from functools import partial

from fakecuda._compile.dialect import scanning
from fakecuda._compile.sources.unit import TranslationUnit

_REFUSAL = re.compile("dynamic initialization is not supported|cannot be used as a constant|in-class initializer")
_DECLARATION = re.compile(r"(?<=[;{}])(?P<head>[\s\w:]*?)\bconst\b(?P<typed>[\s\w:]*?\w+\s*=[^;{}]*);")
_LEFT_ALONE = re.compile(r"\b(?:extern|constexpr|volatile|__managed__)\b")
_ON_THE_DEVICE = re.compile(r"\b__(?:device|constant)__\b")
_MATH_CALL = re.compile(
    r"\b(?:sqrt|cbrt|pow|exp2?|log(?:2|10)?|a?(?:sin|cos|tan)h?|atan2|f?abs|ceil|floor|round|fmod|hypot|make_\w+)f?\s*\("
)


def workaround(unit: TranslationUnit, log: str) -> TranslationUnit | None:
    return unit.with_texts(_folded).with_texts(partial(_with_members_folded, log)) if _REFUSAL.search(log) else None


def _folded(text: str) -> str:
    """What needs the math library is the host's alone under nvcc, so it is removed."""
    pieces, position = [], 0
    hosts_names: set[str] = set()
    for found in _DECLARATION.finditer(";" + scanning.namespace_scope_only(scanning.code_only(text))[1:]):
        if _LEFT_ALONE.search(found[0]):
            continue
        needs_host = _MATH_CALL.search(found[0]) or hosts_names.intersection(re.findall(r"\w+", found["typed"]))
        if needs_host and not _ON_THE_DEVICE.search(found[0]):
            hosts_names.update(re.findall(r"(\w+)\s*=(?!=)", found["typed"]))
            start, end = found.end() - len(found[0].lstrip()), found.end()
            replacement = scanning.directives_only(text[start:end])
        else:
            start, end, replacement = found.end("head"), found.start("typed"), "constexpr"
        pieces += [text[position:start], replacement]
        position = end
    return "".join([*pieces, text[position:]])


def _with_members_folded(log: str, text: str) -> str:
    """Only g++ lets a class initialise its `static const float`."""
    for line in re.findall(r"cannot have an in-class initializer\n  (.*)", log):
        text = text.replace(line, re.sub(r"\b(?:static\s+const|const\s+static)\b", "static constexpr", line))
    return text
