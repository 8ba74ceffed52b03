"""Gives the kernels of `cupyx.jit` the lines of their Python source, by `#line` directives in the generated C++."""

from __future__ import annotations

import ast
import functools
import inspect
import re
from typing import Any

from fakecuda._compile import text
from fakecuda._compile.file_names import CLIENT_SOURCES, absolute

_DIRECTIVE = "_fakecuda_directive"
_OUTSIDE = f'#line 1 "{CLIENT_SOURCES}jit.cu"'


def add_while_transpiling(jit: Any) -> None:
    parse, transpile_function, transpile = jit._parse_function_object, jit._transpile_function, jit._transpile_stmt

    @functools.wraps(parse)
    def parse_and_mark(function: Any) -> tuple[ast.FunctionDef, str]:
        tree, source = parse(function)
        code = inspect.unwrap(function).__code__
        file = code.co_filename if code.co_filename.startswith("<") else absolute(code.co_filename)
        for node in ast.walk(tree):
            if isinstance(node, ast.stmt):  # those that CuPy makes for a lambda have no line
                line = code.co_firstlineno + getattr(node, "lineno", 1) - 1
                setattr(node, _DIRECTIVE, f"#line {line} {text.quote(file)}")
        return tree, source

    @functools.wraps(transpile_function)
    def function_with_lines(tree: ast.FunctionDef, *arguments: Any, **options: Any) -> tuple[str, Any]:
        code, environment = transpile_function(tree, *arguments, **options)
        head, _, body = code.removesuffix("}").partition("\n")
        start = getattr(tree, _DIRECTIVE, _OUTSIDE)
        return "\n".join([start, head, _OUTSIDE, body + start, "}", _OUTSIDE]), environment

    def statement_with_line(statement: ast.stmt, *arguments: Any) -> list[Any]:
        directive = getattr(statement, _DIRECTIVE, _OUTSIDE)
        return [each for part in transpile(statement, *arguments) for each in (directive, part)]

    jit._parse_function_object, jit._transpile_function = parse_and_mark, function_with_lines
    jit._transpile_stmt = statement_with_line


def hide_from_program(interface: Any) -> None:
    """`cached_code` shows what it would beside a GPU."""
    codes = interface._JitRawKernel.cached_codes.fget
    interface._JitRawKernel.cached_codes = property(
        lambda kernel: {types: re.sub(r"(?m)^ *#line .*\n?", "", code) for types, code in codes(kernel).items()}
    )
