"""Which parts of a C++ file are device code. Profiles are passed around, so they hold nothing else."""

from __future__ import annotations

import re
from functools import lru_cache

from fakecuda._compile.dialect.scanning import code_only

_DEFINITION = re.compile(r"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)((?:\\\n|.)*)")
_PUNCTUATION = re.compile(r"[(){};]")
_BEFORE_A_LAMBDAS_MARK = re.compile(r"\]\s*(?:__host__\s*)?\Z")
_MORE_INITIALISERS = re.compile(r"\s*[,{]")


@lru_cache(maxsize=32)
def device_lines(text: str) -> dict[int, str]:
    """By their numbers, the lines of the functions and lambdas that are marked for the device, and only those parts."""
    lines: dict[int, str] = {}
    number, position = 1, 0
    for start, end in _functions(text):
        number += text.count("\n", position, start)
        position = start
        before = text[text.rfind("\n", 0, start) + 1 : start]
        indentation = before[: len(before) - len(before.lstrip())]
        for offset, line in enumerate(text[start:end].split("\n"), number):
            line = indentation + line if offset == number else line
            lines[offset] = f"{lines[offset]} {line.strip()}" if offset in lines else line.rstrip()
    return lines


def _functions(text: str) -> list[tuple[int, int]]:
    code, found, position = code_only(text), [], 0
    for mark in re.finditer(rf"\b(?:{'|'.join(_marks(text))})\b", code):
        if mark.start() < position:
            continue
        start = max(position, *(code.rfind(character, position, mark.start()) + 1 for character in "{};"))
        head = code[start : mark.start()]
        is_lambda = bool(_BEFORE_A_LAMBDAS_MARK.search(head)) and not head.rstrip().endswith("]]")
        if end := _end_of_body(code, mark.end(), is_lambda):
            found.append((start + (max(head.rfind("["), 0) if is_lambda else len(head) - len(head.lstrip())), end))
            position = end
    return found


def _marks(text: str) -> list[str]:
    """The two keywords, and the macros that stand for them."""
    marks = ["__global__", "__device__"]
    for name, body in _DEFINITION.findall(text):
        if "{" not in body and not set(marks).isdisjoint(re.findall(r"\w+", body)):
            marks.append(name)
    return marks


def _end_of_body(code: str, start: int, is_lambda: bool) -> int | None:
    """None for a variable, or for a function that is only declared."""
    depth = 0
    for match in _PUNCTUATION.finditer(code, start):
        depth += (match[0] in "({") - (match[0] in ")}")
        if depth < 0 or (match[0] == ";" and not depth):
            return None
        if match[0] == "}" and not depth and (is_lambda or not _MORE_INITIALISERS.match(code, match.end())):
            return match.end()
    return None
