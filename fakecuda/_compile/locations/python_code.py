"""The functions of a Python file from which a client such as Numba compiles kernels."""

from __future__ import annotations

import ast
import warnings
from functools import lru_cache


def is_python_file(name: str) -> bool:
    return name.endswith(".py")


@lru_cache(maxsize=32)
def _functions(text: str) -> list[ast.FunctionDef]:
    """Outer ones first. The file may have been edited since it was imported."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # its import has shown them
            tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return []
    return [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]


def function_at(text: str, line: int) -> ast.FunctionDef | None:
    return next((each for each in reversed(_functions(text)) if each.lineno <= line <= (each.end_lineno or 0)), None)


def _jitted_functions(text: str) -> list[ast.FunctionDef]:
    """Those that have a decorator such as `@cuda.jit`."""
    return [
        function
        for function in _functions(text)
        if any(word in ast.unparse(mark) for mark in function.decorator_list for word in ("jit", "vectorize"))
    ]


def jitted_lines(text: str) -> dict[int, str]:
    lines = text.split("\n")
    spans = (range(function.lineno, (function.end_lineno or 0) + 1) for function in _jitted_functions(text))
    return {number: lines[number - 1].rstrip() for span in spans for number in span}


def may_raise(text: str, function: ast.FunctionDef) -> bool:
    """Whether it has a `raise` or an `assert`, or a function of its file that it could call has."""
    nodes = (node for each in (function, *_jitted_functions(text)) for node in ast.walk(each))
    return any(isinstance(node, ast.Raise | ast.Assert) for node in nodes)
