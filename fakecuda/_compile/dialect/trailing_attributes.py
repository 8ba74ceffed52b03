"""In `struct {...} __align__(16)`, nvcc gives the attribute to the type. NVRTC silently does not.

Both agree about `struct __align__(16) {...}`, so the attribute is moved there.
"""

from __future__ import annotations

import re

from fakecuda._compile.dialect.scanning import code_and_macros
from fakecuda._compile.sources.unit import TranslationUnit

_DEFINITION = re.compile(r"(?:#\s*define\s+|(?:-D|--define-macro=))(\w+)(?:\([^)]*\))?[\s\\=]*(\w+)")
_ARGUMENTS = r"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)"
_TYPE_KEYWORD = re.compile(r"\b(?:struct|class|union|enum)\b")


def moved_to_their_types(unit: TranslationUnit) -> TranslationUnit:
    attribute = rf"\b(?:{'|'.join(_attribute_names(unit))})\b(?:\s*{_ARGUMENTS})?"
    return unit.with_texts(lambda text: _moved(text, attribute))


def _attribute_names(unit: TranslationUnit) -> set[str]:
    """The keywords, and the macros that begin with one or with another such macro."""
    macros = _DEFINITION.findall("\n".join([*unit.texts, *unit.options]))
    names = {"__align__", "__attribute__"}
    while found := {macro for macro, first_word in macros if first_word in names} - names:
        names |= found
    return names


def _moved(text: str, attribute: str) -> str:
    trailing = re.compile(rf"\}}((?:[\s\\]*{attribute})+)")
    if not trailing.search(text):
        return text
    code = code_and_macros(text)
    edits = []
    for match in trailing.finditer(code):
        keyword_end = _type_keyword_end(code, match.start(), attribute)
        if keyword_end is None:
            continue
        for each in re.compile(attribute).finditer(code, *match.span(1)):
            written = text[slice(*each.span())]
            edits.append((keyword_end, keyword_end, " " + re.sub(r"\\?\n", " ", written) + " "))
            edits.append((*each.span(), "".join(re.findall(r"\\?\n", written))))
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def _type_keyword_end(code: str, closing_brace: int, attribute: str) -> int | None:
    """Where `struct` or its like ends, if that brace closes a type's definition."""
    depth, opening = 1, closing_brace
    while depth:
        opening = max(code.rfind("{", 0, opening), code.rfind("}", 0, opening))
        if opening < 0:
            return None
        depth += 1 if code[opening] == "}" else -1
    keywords = list(_TYPE_KEYWORD.finditer(code, max(code.rfind(end, 0, opening) for end in "{};") + 1, opening))
    if not keywords or re.search("[(=]", re.sub(attribute, "", code[keywords[-1].end() : opening])):
        return None
    return keywords[-1].end()
