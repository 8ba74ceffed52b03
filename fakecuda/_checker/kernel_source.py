"""What a kernel's source tells and its PTX does not: its pointers' types, and where its threads may return early."""

from __future__ import annotations

import ast
import re
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from fakecuda import _runtime as rt
from fakecuda._checker.instrument.plan import Pointer
from fakecuda._compile.dialect.scanning import code_only, directives_only, find_body
from fakecuda._compile.locations import python_code
from fakecuda._ptx.parsing.body import parse_body
from fakecuda._ptx.syntax import Statement

_ATTRIBUTE = re.compile(r"__(?:launch_bounds|cluster_dims|maxnreg)__\s*\((?:[^()]|\([^()]*\))*\)")
_QUALIFIER = re.compile(r"\b(?:const|volatile|__restrict(?:__)?)\b")
_POINTER = re.compile(r"\*([\w\s]*?)(\w+)\s*$")
_RETURN_OR_MACRO = re.compile(r"\breturn\b|(?:^|[{};])\s*[A-Z][A-Z0-9_]+\s*[(;]")
_BARE_RETURN = re.compile(r"\)\s*\{?\s*return\b")
_CONTINUATION = re.compile(r"\s*else\b")


class Returns(NamedTuple):
    """Those that a thread may take on its way to a line."""

    last_line: int  # of the last statement of the function's outermost level that holds one; 0 if there is none
    are_bare: bool = False  # each follows its condition at once


class _Function(NamedTuple):
    head: str
    body: str
    first_line: int  # of the body


_declarations: WeakKeyDictionary[rt.Kernel, list[str]] = WeakKeyDictionary()


def pointees_of(kernel: rt.Kernel) -> list[str | None]:
    """For each parameter, the type that it points to, if it is declared as a pointer. Empty if that is unknown."""
    return list(map(_pointee, _declarations_of(kernel)))


def pointers_if_restricted(kernel: rt.Kernel) -> dict[int, Pointer]:
    """Its pointer parameters by their offsets, or none unless one of them is `__restrict__`."""
    pointers = {
        parameter.offset: Pointer(found[2], "__restrict" in found[1])
        for parameter, declaration in zip(kernel.function.parameters, _declarations_of(kernel), strict=False)
        if (found := _POINTER.search(declaration))
    }
    return pointers if any(pointer.is_restricted for pointer in pointers.values()) else {}


def _declarations_of(kernel: rt.Kernel) -> list[str]:
    if kernel not in _declarations:
        _declarations[kernel] = _read_declarations(kernel)
    return _declarations[kernel]


@lru_cache(maxsize=64)
def returns_before(file: str, text: str, line: int) -> Returns | None:
    """None if the text does not tell."""
    if python_code.is_python_file(file):
        return _python_returns_before(text, line)
    function = _function_at(text, line, "__global__") or _function_at(text, line, "__device__")
    has_hidden_exit = re.search(r"\bexit\s*;", text) or re.search(r"\b(?:return|goto)\b", directives_only(text))
    if function is None or has_hidden_exit or re.search(r"\bgoto\b", function.body):
        return None
    found, end = Returns(0, are_bare=True), function.first_line
    for statement in _statements(function.body):
        if end + statement[: len(statement) - len(statement.lstrip())].count("\n") > line:
            break
        end += statement.count("\n")
        if count := len(_RETURN_OR_MACRO.findall(statement)):
            found = Returns(end, found.are_bare and count == len(_BARE_RETURN.findall(statement)))
    return found


def _python_returns_before(text: str, line: int) -> Returns | None:
    function = python_code.function_at(text, line)
    # An exception ends the thread, also from within a function that the kernel calls.
    if function is None or python_code.may_raise(text, function):
        return None
    found = Returns(0, are_bare=True)
    for statement in (each for each in function.body if each.lineno <= line):
        nodes = list(ast.walk(statement))
        if count := sum(isinstance(node, ast.Return) for node in nodes):
            bare = sum(isinstance(node, ast.If) and isinstance(node.body[0], ast.Return) for node in nodes)
            found = Returns(statement.end_lineno or line, found.are_bare and count == bare)
    return found


def _statements(body: str) -> list[str]:
    """Those of the outermost level. No loop leads from one back to an earlier one."""
    ends, depth = [0], 0
    for mark in re.finditer(r"[(){};]", body):
        depth += (mark[0] in "({") - (mark[0] in ")}")
        if not depth and mark[0] in "};" and not _CONTINUATION.match(body, mark.end()):
            ends.append(mark.end())
    return [body[start:end] for start, end in zip(ends, [*ends[1:], len(body)], strict=True)]


def _function_at(text: str, line: int, keyword: str) -> _Function | None:
    code = _ATTRIBUTE.sub(lambda match: re.sub(".", " ", match[0]), code_only(text))
    found, position = [], 0
    for start in re.finditer(rf"\b{keyword}\b", code):
        if start.start() >= position and (body := find_body(code, start.end())):
            position = body[1]
            if code.count("\n", 0, start.start()) < line <= code.count("\n", 0, position) + 1:
                head = code[start.start() : body[0]]
                found.append(_Function(head, code[body[0] : position], code.count("\n", 0, body[0]) + 1))
    return found[0] if len(found) == 1 else None


def _read_declarations(kernel: rt.Kernel) -> list[str]:
    statements = (item for item in parse_body(kernel.function).items if isinstance(item, Statement))
    place = next((item.site.frames[-1] for item in statements if item.site.frames), None)
    text = kernel.module.source_map.text_of(place.file) if place else ""
    function = place and _function_at(text, place.line, "__global__")
    if not function or re.search(r"#\s*define\s+(?:float|double)\b", text):
        return []
    declarations = function.head[function.head.index("(") + 1 : function.head.rindex(")")].split(",")
    return declarations if len(declarations) == len(kernel.function.parameters) else []


@lru_cache(maxsize=4096)
def _pointee(declaration: str) -> str | None:
    pointer = re.fullmatch(r"\s*([\w\s]+?)\s*(?:\*\s*\w*|\s\w+\s*\[\s*\])\s*", _QUALIFIER.sub(" ", declaration))
    return pointer[1] if pointer else None
