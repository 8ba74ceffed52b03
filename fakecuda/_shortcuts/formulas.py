"""What the arithmetic kernels compute. Arguments are in the kernel's order: flat arrays, and NumPy scalars for values.

An array of one element stands for a 0-d operand, which is repeated. The result may be one of the inputs.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from fakecuda._shortcuts import loops
from fakecuda._shortcuts.c_rules import PIECE, Values, convert, divide, promoted, real_part

_UFUNCS: dict[str, np.ufunc] = {
    "*": np.multiply,
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "&&": np.logical_and,
    "||": np.logical_or,
}
TESTS = _UFUNCS.keys() - {"*"}
# What `operate` knows, by the result's dtype.kind.
OPERATORS = {"b": {*_UFUNCS}, "c": {"*", "/", "==", "!="}, **{kind: {*_UFUNCS, "/"} for kind in "iuf"}}


def in_pieces(formula: Callable[..., object], *operands: Any) -> None:
    """Run a formula that does not depend on the index, for a part of the arrays at a time."""
    count = operands[-1].size
    if count <= PIECE:
        formula(*operands)
        return
    for start in range(0, count, PIECE):
        formula(*(each[start : start + PIECE] if each.size == count else each for each in operands))


def _dense(values: Any, like: Values) -> Values:
    """`values` with the type and length of `like`, as the native loops need them."""
    converted: Values = convert(values, like.dtype)
    return converted if converted.shape == like.shape else np.full_like(like, converted)


def _converted(like: Values, *values: Any) -> list[Any]:
    return [convert(value, like.dtype) for value in values]


def scale_and_shift(a: Any, x: Values, b: Any, z: Values) -> None:
    """`z = a * x + b`, rounded once."""
    if z.dtype.kind == "c" and x.dtype.kind != "c":
        part = np.empty_like(x)
        for target, scale, shift in ((z.real, a.real, b.real), (z.imag, a.imag, b.imag)):
            scale_and_shift(scale, x, shift, part)
            target[:] = part
        return
    if x.dtype != z.dtype:
        z[:] = x
        x = z
    if z.dtype.kind in "fc":
        loops.run("scale_and_shift", z.size, a, x, b, z)
    elif a == 1:
        np.add(x, b, out=z)
    else:
        np.multiply(x, a, out=z)
        if b:
            z += b


def combine(a: Any, x: Values, b: Any, y: Values, z: Values) -> None:
    """`z = a * x + b * y`, where the first product is not rounded."""
    a, b = _converted(z, a, b)
    if z.dtype.kind in "fc":
        loops.run("combine", z.size, a, _dense(x, z), b, _dense(y, z), z)
    elif a == 1 and b in (1, -1):
        (np.add if b == 1 else np.subtract)(convert(x, z.dtype), convert(y, z.dtype), out=z)
    else:
        np.add(a * convert(x, z.dtype), b * convert(y, z.dtype), out=z)


def operate(operator: str, x: Values, y: Values, z: Values) -> None:
    """`z = x OPERATOR y`, with both operands first cast to the type of `z`. A real `y` stays real."""
    x, y = convert(x, z.dtype), convert(y, z.dtype if y.dtype.kind == "c" else real_part(z.dtype))
    if z.dtype.kind in "fc" and operator not in TESTS:
        x = _dense(x, z)
        if y.dtype != z.dtype:  # each part by itself
            x, y, z = x.view(y.dtype), y.repeat(2) if y.size > 1 else y, z.view(y.dtype)
        loops.run("multiply" if operator == "*" else "divide", z.size, x, _dense(y, z), z)
    elif operator == "/":
        divide(x, y, z)
    else:
        _apply(operator, x, y, z)


def _apply(operator: str, x: Values, y: Any, z: Values) -> None:
    """`z = x OPERATOR y`, for operands of one type."""
    name = operator if y.size == z.size else f"{operator} value"
    if x.dtype == z.dtype and x.size == z.size and loops.exists(name, z.dtype):
        loops.run(name, z.size, x, y, z)
    else:
        _UFUNCS[operator](x, y, out=z, casting="unsafe")


def divide_into(x: Values, y: Any, z: Values) -> None:
    """`z = y / x` for a value `y`."""
    operate("/", np.reshape(y, 1), x, z)


def test_against(operator: str, x: Values, a: Any, z: Values) -> None:
    """`z = x OPERATOR a` for a value `a`, compared in the type that C promotes both to."""
    if operator in ("&&", "||"):
        common = np.dtype(bool)
    else:
        common = promoted(x.dtype, a.dtype)
        narrowed = convert(a, x.dtype)
        if narrowed.item() == a.item() and (common.kind == x.dtype.kind or x.dtype.itemsize < common.itemsize):
            common = x.dtype  # The same answers, without widening the array.
    _apply(operator, convert(x, common), convert(a, common), z)


def call(function: str, *operands: Any) -> None:
    """`z = function(...)` for one of the native loops. The last operand is `z`."""
    *arguments, z = operands
    loops.run(function, z.size, *(_dense(argument, z) for argument in arguments), z)


def count_up(start: Any, step: Any, z: Values) -> None:
    """`z[i] = start + i * step`."""
    for first in range(0, z.size, PIECE):
        piece = z[first : first + PIECE]
        scale_and_shift(step, np.arange(first, first + piece.size), start, piece)
