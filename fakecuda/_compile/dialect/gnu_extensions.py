"""The extensions of GNU C++ that are common in kernels. nvcc has them from the host's compiler."""

from __future__ import annotations

import re

from fakecuda._compile.dialect.scanning import code_and_macros
from fakecuda._compile.sources.unit import TranslationUnit

_BUILTIN = re.compile(
    r'"(?:__builtin_\w+|_*typeof_*|__asm_*|__const|__signed_*|__extension__|__alignof_*)" is undefined'
    r"|^  .*__volatile__",
    re.M,
)
_COMPOUND_LITERAL = re.compile(r"((?:[=(,?:{]|\breturn)\s*)\((?:struct )?(\w+)\)(\s*\{)")
_DESIGNATOR = re.compile(r"(?:[{,]|^ )\s*\.\w+\s*=[^=]")


def builtins(unit: TranslationUnit, log: str) -> TranslationUnit | None:
    return unit.with_header("fakecuda/gnu_builtins.h") if _BUILTIN.search(log) else None


def compound_literals(unit: TranslationUnit, log: str) -> TranslationUnit | None:
    """`(float2){1, 2}` becomes `float2{1, 2}`."""
    if not any(_COMPOUND_LITERAL.search(line) for line in _lines_with_syntax_errors(log)):
        return None
    return unit.with_texts(lambda text: _COMPOUND_LITERAL.sub(r"\1 \2 \3", text))


def designated_initializers(unit: TranslationUnit, log: str) -> TranslationUnit | None:
    """`{.x = 1}` is standard from C++20."""
    return unit.with_standard("c++20") if any(map(_DESIGNATOR.search, _lines_with_syntax_errors(log))) else None


def with_empty_members(unit: TranslationUnit) -> TranslationUnit:
    """Before C++20, NVRTC ignores `[[no_unique_address]]` and lays the class out otherwise than g++."""
    is_used = any("[[no_unique_address]]" in text for text in unit.texts)
    return unit.with_standard("c++20") if is_used else unit


def macros_after_strings(unit: TranslationUnit, log: str) -> TranslationUnit | None:
    """In `"%"PRIu64`, C++11 sees a literal's suffix, and g++ a macro."""
    return unit.with_texts(_with_spaces_after_strings) if "literal operator not found" in log else None


def _with_spaces_after_strings(text: str) -> str:
    code = code_and_macros(text)
    return re.sub(r'"(?=[A-Za-z])', lambda quote: '"' if code[quote.end()] == " " else '" ', text)


def wide_identifiers(unit: TranslationUnit, log: str) -> TranslationUnit | None:
    """Names with `$`, or with letters beyond ASCII, which NVRTC knows only by their numbers."""
    if "error: unrecognized token" not in log:
        return None
    return unit.with_options("-Xcudafe=--dollar").with_texts(_with_letters_as_numbers)


def _with_letters_as_numbers(text: str) -> str:
    code = code_and_macros(text)

    def escape(letter: re.Match[str]) -> str:
        return f"\\U{ord(letter[0]):08x}" if code[letter.start()] == letter[0] else letter[0]

    return re.sub(r"[^\W\0-\x7f]", escape, text)


def _lines_with_syntax_errors(log: str) -> list[str]:
    return re.findall(r"error: expected an expression\n(.*)", log)
