"""Operations that call a function of CUDA's math library."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from fakecuda._shortcuts import formulas
from fakecuda._shortcuts.c_rules import DType, are_floats, are_real
from fakecuda.elementwise._operation import ElementwiseOp
from fakecuda.tools import ScalarArg, VectorArg

# Correctly rounded in both libraries. The other functions run as kernels, to be within 0 ULP of a GPU.
_EXACT = ("fabs", "ceil", "floor", "sqrt")


def _unary_shortcut(name: str, source: DType, result: DType) -> Callable[..., object] | None:
    if not are_real(source) or result != source:
        return None
    if source.kind != "f":
        return np.absolute if name == "abs" and source.kind == "i" else None
    name = "fabs" if name == "abs" else name.removesuffix("f" if source == np.float32 else "")
    return partial(formulas.call, name) if name in _EXACT else None


@cache
def unary(func_name: str, in_dtype: DType, out_dtype: DType | None = None) -> ElementwiseOp:
    """`z = function(x)`."""
    result = in_dtype if out_dtype is None else out_dtype
    return ElementwiseOp(
        f"{func_name}_kernel",
        [VectorArg(in_dtype, "x"), VectorArg(result, "z")],
        f"z[i] = {func_name}(x[i])",
        _unary_shortcut(func_name, in_dtype, result),
    )


@cache
def binary(func: str, dtype_x: DType, dtype_y: DType, dtype_z: DType) -> ElementwiseOp:
    """`z = function(x, y)`."""
    parameters = [VectorArg(dtype_x, "x"), VectorArg(dtype_y, "y"), VectorArg(dtype_z, "z")]
    return ElementwiseOp(f"{func}_kernel", parameters, f"z[i] = {func}(x[i], y[i])")


@cache
def binary_with_scalar(func: str, dtype_x: DType, dtype_y: DType, dtype_z: DType) -> ElementwiseOp:
    """`z = function(x, y)` for a value `y`."""
    x, y, z = VectorArg(dtype_x, "x"), ScalarArg(dtype_y, "y"), VectorArg(dtype_z, "z")
    return ElementwiseOp(f"{func}_kernel", [x, y, z], f"z[i] = {func}(x[i], y)")


@cache
def extreme(func: str, dtype_x: DType, dtype_y: DType, dtype_z: DType, use_scalar: bool) -> ElementwiseOp:
    """`z` is the "min" or "max" of `x` and `y`. For integers PyCUDA names a function that does not exist."""
    prefix = "f" if "f" in (dtype_x.kind, dtype_y.kind, dtype_z.kind) else ""
    suffix = "" if np.float64 in (dtype_x, dtype_y) else "f"
    call = (binary_with_scalar if use_scalar else binary)(prefix + func + suffix, dtype_x, dtype_y, dtype_z)
    is_exact = dtype_x == dtype_y == dtype_z and are_floats(dtype_z)
    shortcut = partial(formulas.call, func) if is_exact else None
    return ElementwiseOp(call.name, call.parameters, call.statement, shortcut)


def _on_floats(name: str, parameters: str, statement: str) -> ElementwiseOp:
    """PyCUDA has these kernels for float32 alone."""
    return ElementwiseOp(f"{name}_kernel", [VectorArg(np.float32, each) for each in parameters.split()], statement)


@cache
def fmod() -> ElementwiseOp:
    """The remainder of `x / y`."""
    return _on_floats("fmod", "x y z", "z[i] = fmodf(x[i], y[i])")


@cache
def modf() -> ElementwiseOp:
    """The whole and the fractional part of `x`."""
    return _on_floats("modf", "x whole fraction", "fraction[i] = modff(x[i], whole + i)")


@cache
def frexp() -> ElementwiseOp:
    """The significand and the binary exponent of `x`."""
    return _on_floats("frexp", "x significand exponent", "int e; significand[i] = frexpf(x[i], &e); exponent[i] = e")


@cache
def ldexp() -> ElementwiseOp:
    """`z = significand * 2 ** exponent`."""
    return _on_floats("ldexp", "significand exponent z", "z[i] = ldexpf(significand[i], (int)exponent[i])")
