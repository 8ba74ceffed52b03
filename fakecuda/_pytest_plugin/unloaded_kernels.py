"""Finds device code by reading a project's files, for the coverage of what no test compiled."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

_SUFFIXES = (".cu", ".cuh", ".h", ".hpp", ".py")
_QUALIFIER = r"\b__(?:global|device)__\b"
_COMMENT_OR_LITERAL = re.compile(rf"//[^\n]*|/\*.*?\*/|'\\?.'|\"(?![^\n]*{_QUALIFIER})(?:\\.|[^\"\\\n])*\"", re.S)
_HEAD = re.compile(rf"{_QUALIFIER}[^;{{}}]*\)[\w\s]*\{{")
_STATEMENT = re.compile(r"[^\s{}];|\b(?:if|for|while|switch)\b")
_JIT_DECORATOR = re.compile(r"(?:\w+\.)*(?:cuda\.jit|triton\.jit|rawkernel)\b")


class DeviceFunction(NamedTuple):
    span: range  # of lines
    statements: list[int]


def source_files(paths: Iterable[Path]) -> Iterator[Path]:
    """Hidden folders and virtual environments are not the project's."""
    for path in paths:
        if path.is_file():
            yield path
        for folder, inner, names in os.walk(path):
            inner[:] = [name for name in inner if name[0] != "." and not Path(folder, name, "pyvenv.cfg").exists()]
            yield from (file for name in names if name.endswith(_SUFFIXES) and (file := Path(folder, name)).is_file())


def device_functions(file: Path) -> Iterator[DeviceFunction]:
    text = file.read_text("utf-8-sig", errors="replace")
    return _in_python(text) if file.suffix == ".py" else _in_cuda(text, 1)


def _in_python(text: str) -> Iterator[DeviceFunction]:
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):  # no test can import it either
        return
    lines = text.split("\n")
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and re.search(_QUALIFIER, node.value):
            yield from _in_cuda("\n".join(lines[node.lineno - 1 : node.end_lineno]), node.lineno)
        elif isinstance(node, ast.FunctionDef) and any(
            map(_JIT_DECORATOR.match, map(ast.unparse, node.decorator_list))
        ):
            body = node.body[ast.get_docstring(node) is not None :]
            statements = [each.lineno for top in body for each in ast.walk(top) if isinstance(each, ast.stmt)]
            yield DeviceFunction(range(node.lineno, (node.end_lineno or 0) + 1), statements)


def _in_cuda(text: str, first_line: int) -> Iterator[DeviceFunction]:
    text = _COMMENT_OR_LITERAL.sub(lambda match: "\n" * match[0].count("\n"), text)
    position, line = 0, first_line
    while head := _HEAD.search(text, position):
        start = line + text.count("\n", position, head.start())
        position = _end_of_body(text, head.end())
        lines = text[head.start() : position].split("\n")
        line = start + len(lines) - 1
        statements = [number for number, content in enumerate(lines, start) if _STATEMENT.search(content)]
        yield DeviceFunction(range(start, line + 1), statements)


def _end_of_body(text: str, start: int) -> int:
    depth = 1
    for brace in re.compile("[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
    return len(text)
