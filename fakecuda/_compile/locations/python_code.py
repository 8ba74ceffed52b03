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


def jitted_lines(text: str) -> dict[int, str]:
    """By their numbers, the lines of the functions that have a decorator such as `@cuda.jit`."""
    lines = text.split("\n")
    return {
        number: lines[number - 1].rstrip()
        for function in _functions(text)
        if any(word in ast.unparse(mark) for mark in function.decorator_list for word in ("jit", "vectorize"))
        for number in range(function.lineno, (function.end_lineno or 0) + 1)
    }


def may_raise(text: str, function: ast.FunctionDef) -> bool:
    """Whether there is a `raise` or an `assert` in it, or in a function of its file that it leads to."""
    reached = [function]
    for each in reached:
        nodes = list(ast.walk(each))
        if any(isinstance(node, ast.Raise | ast.Assert) for node in nodes):
            return True
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        reached += [other for other in _functions(text) if other.name in names and other not in reached]
    return False
