"""Just enough of C++'s lexical rules to find a function's body and to measure nesting."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate

_NOT_CODE = re.compile(
    r"""^[ \t]*\#(?:\\\n|.)* | //(?:\\\n|.)* | /\*(?s:.*?)(?:\*/|\Z) | R"(\w*)\((?s:.*?)(?:\)\1"|\Z)
        | "(?:\\[\s\S]|[^"\\\n])*" | '(?:\\.|[^'\\\n]){1,4}'""",
    re.VERBOSE | re.MULTILINE,
)
_OPENS_A_NAMESPACE = re.compile(r"\b(?:extern\s*|namespace\b[\s\w:]*)\Z")
_OPENS_AN_ENUM = re.compile(r"\benum\b[\s\w:]*\Z")
_UP_TO_PARAMETERS = re.compile(r"(?:operator\s*\(\s*\)|[^(){};])*\(")
_UP_TO_BODY = re.compile(r"(?:\s|const|noexcept|override|final|&)*(?:->[^{};]*|:[^;]*?[)}]\s*)?\{")


def code_only(text: str) -> str:
    """With spaces in place of directives, comments and literals, so that every position is kept."""
    return _NOT_CODE.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), text)


def code_and_macros(text: str) -> str:
    """As `code_only`, but the directives are kept, without their `#`."""
    return code_only(text.replace("#", " "))


def directives_only(text: str) -> str:
    """Keeps the number of lines, and the conditions and macros, which reach beyond a function."""
    pieces, position = [], 0
    for match in _NOT_CODE.finditer(text):
        if re.match(r"\s*#(?!\s*(?:pragma|include))", match[0]):
            pieces += ["\n" * text.count("\n", position, match.start()), match[0]]
            position = match.end()
    return "".join(pieces) + "\n" * text.count("\n", position)


def namespace_scope_only(code: str, *, with_enumerators: bool = False) -> str:
    """`code_only`'s result, with spaces also for the insides of functions, classes and initialisers."""
    pieces, position = [], 0
    while (opening := code.find("{", position)) >= 0:
        is_open: object = _OPENS_A_NAMESPACE.search(code, position, opening)
        is_open = is_open or (with_enumerators and _OPENS_AN_ENUM.search(code, position, opening))
        end = opening + 1 if is_open else closing(code, opening + 1, "{}")
        pieces += [code[position : opening + 1], " " * (end - opening - 1)]
        position = end
    return "".join([*pieces, code[position:]])


def is_nested_deeper(text: str, limit: int) -> bool:
    if sum(map(text.count, "([{")) <= limit:
        return False
    brackets = re.finditer(r"[][(){}]", _NOT_CODE.sub("", text))
    return any(depth > limit for depth in accumulate(1 if bracket[0] in "([{" else -1 for bracket in brackets))


def declaration_start(code: str, name_position: int) -> int:
    return max(code.rfind(character, 0, name_position) for character in "{};") + 1


def enclosing_blocks(code: str, position: int) -> Iterator[tuple[int, int, int]]:
    """Outermost first: where the text that introduces each starts, and its two braces."""
    openings: list[int] = []
    for brace in re.compile("[{}]").finditer(code, 0, position):
        if brace[0] == "{":
            openings.append(brace.start())
        elif openings:
            openings.pop()
    for opening in openings:
        yield declaration_start(code, opening), opening, closing(code, opening + 1, "{}")


def find_parameters(code: str, name_position: int) -> int | None:
    """Where the bracket that opens them stands."""
    parameters = _UP_TO_PARAMETERS.match(code, name_position)
    return parameters.end() - 1 if parameters else None


def find_body(code: str, name_position: int) -> tuple[int, int] | None:
    """What is between the braces, if the function declared there has any."""
    parameters = _UP_TO_PARAMETERS.match(code, name_position)
    opening = parameters and _UP_TO_BODY.match(code, closing(code, parameters.end(), "()") + 1)
    if not opening:
        return None
    end = closing(code, opening.end(), "{}")
    return (opening.end(), end) if end < len(code) else None


def closing(code: str, start: int, brackets: str) -> int:
    depth = 1
    for bracket in re.compile(f"[{brackets}]").finditer(code, start):
        depth += 1 if bracket[0] == brackets[0] else -1
        if depth == 0:
            return bracket.start()
    return len(code)
