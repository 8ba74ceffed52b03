"""The operations behind GPUArray's arithmetic and comparisons.

The types of the parameters and the casts are PyCUDA's, since they decide what overflows, what is rounded twice and
what does not compile.
"""

from __future__ import annotations

from functools import cache, partial

import numpy as np

from fakecuda._shortcuts import formulas
from fakecuda._shortcuts.c_rules import DType, are_numbers, are_real, real_part
from fakecuda.elementwise._operation import ElementwiseOp, Operand
from fakecuda.tools import ScalarArg, VectorArg, dtype_to_ctype


def _cast(source: DType, result: DType) -> str:
    """The cast that brings an operand to the result's precision. A real operand stays real."""
    return f"({dtype_to_ctype(result if source.kind == 'c' else real_part(result))})"


def _can_hold(result: DType, *sources: DType) -> bool:
    """Whether the operands can be cast to `result` and are not all real where it is complex."""
    return are_numbers(result, *sources) and (result.kind == "c") == any(source.kind == "c" for source in sources)


def _joins(source: DType, result: DType) -> bool:
    """Whether C operates on the two types in `result` itself. Complex numbers do not convert."""
    if result.kind == "c":
        return are_numbers(result) and source in (result, real_part(result))
    return are_real(source, result) and np.can_cast(source, result)


def _orders_nans_alike(result: DType, *sources: DType) -> bool:
    """Of two double NaNs, the operands' order picks one, and the compiler reorders operands that it converts."""
    if real_part(result) != np.float64:
        return True
    return all(source == result or (result.kind == "f" and source.kind != "f") for source in sources)


@cache
def axpbyz(
    dtype_x: DType, dtype_y: DType, dtype_z: DType, x_is_scalar: bool = False, y_is_scalar: bool = False
) -> ElementwiseOp:
    """`z = a * x + b * y`. Each factor has its array's type."""
    x, y = Operand(dtype_x, "x", x_is_scalar), Operand(dtype_y, "y", y_is_scalar)
    cast_x, cast_y = _cast(dtype_x, dtype_z), _cast(dtype_y, dtype_z)
    is_mixed = (dtype_x.kind == "c") != (dtype_y.kind == "c")
    known = not is_mixed and _can_hold(dtype_z, dtype_x, dtype_y) and _orders_nans_alike(dtype_z, dtype_x, dtype_y)
    return ElementwiseOp(
        "axpbyz",
        [ScalarArg(dtype_x, "a"), x, ScalarArg(dtype_y, "b"), y, VectorArg(dtype_z, "z")],
        f"z[i] = {cast_x}a * {cast_x}{x.element} + {cast_y}b * {cast_y}{y.element}",
        formulas.combine if known else None,
    )


@cache
def axpbz(dtype_x: DType, dtype_z: DType) -> ElementwiseOp:
    """`z = a * x + b`. Both values have the result's type."""
    known = _joins(dtype_x, dtype_z) and (dtype_z.kind != "c" or _orders_nans_alike(dtype_z, dtype_x))
    return ElementwiseOp(
        "axpb",
        [ScalarArg(dtype_z, "a"), VectorArg(dtype_x, "x"), ScalarArg(dtype_z, "b"), VectorArg(dtype_z, "z")],
        "z[i] = a * x[i] + b",
        formulas.scale_and_shift if known else None,
    )


@cache
def binary_op(
    dtype_x: DType, dtype_y: DType, dtype_z: DType, operator: str, x_is_scalar: bool = False, y_is_scalar: bool = False
) -> ElementwiseOp:
    """`z = x OPERATOR y`, in the result's type."""
    x, y = Operand(dtype_x, "x", x_is_scalar), Operand(dtype_y, "y", y_is_scalar)
    known = operator in formulas.OPERATORS.get(dtype_z.kind, ()) and _can_hold(dtype_z, dtype_x, dtype_y)
    if operator == "*" or (operator == "/" and dtype_z.kind == "c"):
        known = known and _orders_nans_alike(dtype_z, dtype_x, dtype_y)
    return ElementwiseOp(
        "binary_op",
        [x, y, VectorArg(dtype_z, "z")],
        f"z[i] = ({dtype_to_ctype(dtype_z)}){x.element} {operator} {_cast(dtype_y, dtype_z)}{y.element}",
        partial(formulas.operate, operator) if known else None,
    )


@cache
def rdivide(dtype_x: DType, dtype_z: DType) -> ElementwiseOp:
    """`z = y / x` for a value `y`."""
    known = _joins(dtype_x, dtype_z) and (dtype_z.kind != "c" or _orders_nans_alike(dtype_z, dtype_x))
    return ElementwiseOp(
        "rdivide",
        [VectorArg(dtype_x, "x"), ScalarArg(dtype_z, "y"), VectorArg(dtype_z, "z")],
        "z[i] = y / x[i]",
        formulas.divide_into if known and dtype_z.kind != "b" else None,
    )


@cache
def scalar_op(dtype_x: DType, dtype_a: DType, dtype_y: DType, operator: str) -> ElementwiseOp:
    """`z = x OPERATOR a` for a value `a`, with no casts."""
    known = operator in formulas.TESTS and are_real(dtype_x, dtype_a, dtype_y)
    return ElementwiseOp(
        "scalar_op",
        [VectorArg(dtype_x, "x"), ScalarArg(dtype_a, "a"), VectorArg(dtype_y, "z")],
        f"z[i] = x[i] {operator} a",
        partial(formulas.test_against, operator) if known else None,
    )


@cache
def logical_not(dtype_x: DType, dtype_out: DType) -> ElementwiseOp:
    """`z = x == 0`."""
    return ElementwiseOp(
        "logical_not",
        [VectorArg(dtype_x, "x"), VectorArg(dtype_out, "z")],
        "z[i] = x[i] == 0",
        partial(np.logical_not, casting="unsafe") if are_real(dtype_x, dtype_out) else None,
    )


@cache
def power(dtype_x: DType, dtype_y: DType, dtype_z: DType, is_base_array: bool, is_exp_array: bool) -> ElementwiseOp:
    """`z = x ** y`. Only CUDA's own math library is within 0 ULP of a GPU, so there is no shortcut."""
    assert is_base_array or is_exp_array, "the base or the exponent must be an array"
    x, base = (VectorArg, "x[i]") if is_base_array else (ScalarArg, "x")
    y, exponent = (VectorArg, "y[i]") if is_exp_array else (ScalarArg, "y")
    return ElementwiseOp(
        "power",
        [x(dtype_x, "x"), y(dtype_y, "y"), VectorArg(dtype_z, "z")],
        f"z[i] = {'powf' if dtype_z == np.float32 else 'pow'}({base}, {exponent})",
    )
