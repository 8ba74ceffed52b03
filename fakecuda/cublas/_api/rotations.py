"""Givens rotations, plain and modified."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from fakecuda._math import Address, Call, DType, Operand, Values, host_array, real_dtype, vector, widen
from fakecuda._runtime.errors import not_supported
from fakecuda.cublas._api.level1 import element_type, execution_type, pair, require_type
from fakecuda.cublas._fortran import routine
from fakecuda.cublas._library import find_handle, forms

_IDENTITY_FLAG = -2


def _times(factor: Any, values: Values) -> Any:
    """NumPy would make a real factor complex, and so spread a NaN or an infinity to the other part."""
    if np.iscomplexobj(factor):
        return factor * values
    return (factor * np.ascontiguousarray(values).view(real_dtype(values.dtype))).view(values.dtype)


def _rotate(call: Call, operands: tuple[Operand, Operand], coefficients: Callable[[], Any]) -> None:
    """`coefficients` gives the 2 by 2 matrix by columns, or None for the identity."""
    x, y = map(call.updates, operands)

    def compute() -> None:
        if (matrix := coefficients()) is not None:
            first, second = x.load(), y.load()
            results = [_times(matrix[row], first) + _times(matrix[2 + row], second) for row in (0, 1)]
            x.store(results[0])
            y.store(results[1])

    call.submit(compute)


def _rot(handle: int, operands: tuple[Operand, Operand], c: int, s: int, sine_type: DType) -> None:
    call = Call(find_handle(handle))
    if operands[0].shape[0]:
        cosine, sine = call.scalar("c", c, real_dtype(sine_type)), call.scalar("s", s, sine_type)
        _rotate(call, operands, lambda: (cosine(), -sine().conj(), sine(), cosine()))


@forms("cublas{X}rot", is_real=False)
@forms("cublas{X}{y}rot", is_real=True)
def rot(
    dtype: DType, handle: int, n: int, x: Address, incx: int, y: Address, incy: int, c: Address, s: Address,
    *, is_real: bool,
) -> None:  # fmt: skip
    _rot(handle, pair(dtype, n, x, incx, y, incy), c, s, real_dtype(dtype) if is_real else dtype)


@forms("cublasRotEx")
def rot_ex(
    handle: int, n: int, x: Address, xType: int, incx: int, y: Address, yType: int, incy: int,
    c: Address, s: Address, csType: int, executionType: int,
) -> None:  # fmt: skip
    dtype = element_type(xType, yType)
    require_type("executionType", executionType, execution_type(dtype))
    _rot(handle, pair(dtype, n, x, incx, y, incy), c, s, require_type("csType", csType, dtype, real_dtype(dtype)))


@forms("cublas{X}rotm")
def rotm(dtype: DType, handle: int, n: int, x: Address, incx: int, y: Address, incy: int, param: Address) -> None:
    call = Call(find_handle(handle))
    if n <= 0:
        return
    # The flag says which of the rest are implied, and those may be unwritten.
    on_device = call.reads(vector("param", param, dtype, 5), may_be_unwritten=True) if call.has_device_scalars else None
    on_host = None if on_device else widen(host_array("param", param, dtype, 5)).copy()

    def coefficients() -> Any:
        flag, h11, h21, h12, h22 = on_device.load() if on_device else np.asarray(on_host)
        if flag == _IDENTITY_FLAG:
            return None
        return (h11, h21, h12, h22) if flag < 0 else (h11, -1, 1, h22) if flag else (1, h21, h12, 1)

    _rotate(call, pair(dtype, n, x, incx, y, incy), coefficients)


@forms("cublasRotmEx")
def rotm_ex(
    handle: int, n: int, x: Address, xType: int, incx: int, y: Address, yType: int, incy: int,
    param: Address, paramType: int, executionType: int,
) -> None:  # fmt: skip
    dtype = element_type(xType, yType, paramType)
    if dtype.kind == "c":
        raise not_supported("a modified rotation is real")
    require_type("executionType", executionType, execution_type(dtype))
    rotm(dtype, handle, n, x, incx, y, incy, param)


def _in_and_out(call: Call, name: str, address: int, dtype: DType) -> Operand:
    operand = call.result(name, address, dtype)
    return call.reads(operand) if call.has_device_scalars else operand


@forms("cublas{X}rotg")
def rotg(dtype: DType, handle: int, a: Address, b: Address, c: Address, s: Address) -> None:
    call, function = Call(find_handle(handle)), routine(dtype, "rotg")
    first, second = _in_and_out(call, "a", a, dtype), _in_and_out(call, "b", b, dtype)
    cosine, sine = call.result("c", c, real_dtype(dtype)), call.result("s", s, dtype)

    def compute() -> None:
        if dtype.kind != "c" or first.view()[0]:
            function(first, second, cosine, sine)
            return
        for operand, value in ((first, second.view()[0]), (cosine, 0), (sine, 1)):  # as BLAS did before LAPACK 3.10
            operand.store(value)

    call.submit(compute)


@forms("cublas{X}rotmg")
def rotmg(dtype: DType, handle: int, d1: Address, d2: Address, x1: Address, y1: Address, param: Address) -> None:
    call, function = Call(find_handle(handle)), routine(dtype, "rotmg")
    changed = [_in_and_out(call, name, address, dtype) for name, address in (("d1", d1), ("d2", d2), ("x1", x1))]
    given, result = call.scalar("y1", y1, dtype), call.result("param", param, dtype, 5)
    call.submit(lambda: function(*changed, given(), result))
