"""Operations that fill, copy, convert and choose elements."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from fakecuda._shortcuts import formulas
from fakecuda._shortcuts.c_rules import DType, Values, are_numbers, are_real, assign
from fakecuda.elementwise._operation import ElementwiseOp
from fakecuda.tools import ScalarArg, VectorArg


@cache
def fill(dtype: DType) -> ElementwiseOp:
    """`z = a`."""
    shortcut = (lambda a, z: z.fill(a)) if are_numbers(dtype) else None
    return ElementwiseOp("fill", [ScalarArg(dtype, "a"), VectorArg(dtype, "z")], "z[i] = a", shortcut)


@cache
def arange(dtype: DType) -> ElementwiseOp:
    """`z = start + i * step`."""
    return ElementwiseOp(
        "arange",
        [VectorArg(dtype, "z"), ScalarArg(dtype, "start"), ScalarArg(dtype, "step")],
        "z[i] = i * step + start",
        formulas.count_up if are_real(dtype) and dtype.kind != "b" else None,
        needs_index=True,
    )


@cache
def copy(dtype_dest: DType, dtype_src: DType) -> ElementwiseOp:
    """`z = x`, converted as by C's assignment. A complex number does not convert to a real one."""
    converts = are_numbers(dtype_dest, dtype_src) and (dtype_dest.kind == "c" or dtype_src.kind != "c")
    parameters = [VectorArg(dtype_dest, "z"), VectorArg(dtype_src, "x")]
    return ElementwiseOp("copy", parameters, "z[i] = x[i]", (lambda x, z: assign(z, x)) if converts else None)


@cache
def reverse(dtype: DType) -> ElementwiseOp:
    """`z` is `x` backwards."""
    shortcut = (lambda x, z: assign(z, x[::-1])) if are_numbers(dtype) else None
    parameters = [VectorArg(dtype, "x"), VectorArg(dtype, "z")]
    return ElementwiseOp("reverse", parameters, "z[i] = x[n - i - 1]", shortcut, needs_index=True)


def _complex_part(name: str, source: DType, result: DType, shortcut: Callable[..., object] | None) -> ElementwiseOp:
    parameters = [VectorArg(source, "x"), VectorArg(result, "z")]
    known = are_numbers(source, result) and source.kind == "c"
    return ElementwiseOp(f"{name}_kernel", parameters, f"z[i] = pycuda::{name}(x[i])", shortcut if known else None)


@cache
def real(dtype: DType, real_dtype: DType) -> ElementwiseOp:
    """The real parts."""
    return _complex_part("real", dtype, real_dtype, lambda x, z: assign(z, x.real))


@cache
def imag(dtype: DType, real_dtype: DType) -> ElementwiseOp:
    """The imaginary parts."""
    return _complex_part("imag", dtype, real_dtype, lambda x, z: assign(z, x.imag))


@cache
def conj(dtype: DType, conj_dtype: DType) -> ElementwiseOp:
    """The complex conjugates."""
    return _complex_part("conj", dtype, conj_dtype, partial(formulas.call, "conj") if dtype == conj_dtype else None)


def _choice(name: str, operator: str, test: np.ufunc, criterion: DType, dtype: DType) -> ElementwiseOp:
    def choose(criteria: Values, x: Values, y: Values, z: Values) -> None:
        z[:] = np.where(test(criteria, 0), x, y)

    return ElementwiseOp(
        name,
        [VectorArg(criterion, "criterion"), *(VectorArg(dtype, each) for each in ("x", "y", "z"))],
        f"z[i] = criterion[i] {operator} 0 ? x[i] : y[i]",
        choose if are_real(criterion) and are_numbers(dtype) else None,
    )


@cache
def if_positive(crit_dtype: DType, dtype: DType) -> ElementwiseOp:
    """`z` is `x` where the criterion is positive, and `y` elsewhere."""
    return _choice("if_positive", ">", np.greater, crit_dtype, dtype)


@cache
def where(crit_dtype: DType, dtype: DType) -> ElementwiseOp:
    """`z` is `x` where the criterion is not zero, and `y` elsewhere."""
    return _choice("where", "!=", np.not_equal, crit_dtype, dtype)
