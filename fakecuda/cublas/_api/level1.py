"""Functions of vectors. A length that is not positive is no error, and gives a result of 0."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from fakecuda._math import BFLOAT16, Address, Call, DType, Operand, Values, dtype_of, real_dtype, vector
from fakecuda._runtime.errors import not_supported
from fakecuda.cublas._arithmetic import COMPLEX, DOUBLE, DOUBLE_COMPLEX, FLOAT, HALF
from fakecuda.cublas._library import find_handle, forms

_EXECUTION_TYPES = {HALF: FLOAT, BFLOAT16: FLOAT} | {each: each for each in (FLOAT, DOUBLE, COMPLEX, DOUBLE_COMPLEX)}
_BLOCK = 8192


def element_type(*data_types: int) -> DType:
    """Of an Ex function's vectors."""
    if len(set(data_types)) > 1 or dtype_of(data_types[0]) not in _EXECUTION_TYPES:
        raise not_supported("the vectors must have one type, of floating point")
    return dtype_of(data_types[0])


def execution_type(dtype: DType) -> DType:
    return _EXECUTION_TYPES[dtype]


def require_type(name: str, given: int, *allowed: DType) -> DType:
    if dtype_of(given) not in allowed:
        raise not_supported(f"{name} does not suit the type of the vectors")
    return dtype_of(given)


def _dot(x: Values, y: Values) -> Any:
    """In blocks, so that a long sum is as exact as a GPU's tree."""
    whole = len(x) - len(x) % _BLOCK
    rest = np.dot(x[whole:], y[whole:])
    return np.matmul(x[:whole].reshape(-1, 1, _BLOCK), y[:whole].reshape(-1, _BLOCK, 1)).sum() + rest if whole else rest


def _magnitudes(values: Values) -> Any:
    return abs(values.real) + abs(values.imag) if values.dtype.kind == "c" else abs(values)


def _norm(values: Values) -> Any:
    squares, limits = _dot(values.conj(), values).real, np.finfo(values.dtype)
    if limits.tiny / limits.eps < squares < limits.max:
        return np.sqrt(squares)
    moduli = abs(values)
    _, exponent = np.frexp(moduli.max())
    moduli = np.ldexp(moduli, -exponent)
    return np.ldexp(np.sqrt(_dot(moduli, moduli)), exponent)


def _reduce(handle: int, x: Operand, result: int, dtype: Any, function: Callable[[Values], Any]) -> None:
    call = Call(find_handle(handle))
    is_empty = not x.shape[0] or x.strides[0] <= 0
    output = call.result("result", result, call.integer_type if dtype is int else dtype)
    if not is_empty:
        call.reads(x)
    call.submit(lambda: output.store(0 if is_empty else function(x.load())))


def pair(dtype: DType, n: int, x: int, incx: int, y: int, incy: int) -> tuple[Operand, Operand]:
    return vector("x", x, dtype, max(n, 0), incx), vector("y", y, dtype, max(n, 0), incy)


@forms("cublas{{X}|{Y}{x}}nrm2")
def nrm2(dtype: DType, handle: int, n: int, x: Address, incx: int, result: Address) -> None:
    _reduce(handle, vector("x", x, dtype, max(n, 0), incx), result, real_dtype(dtype), _norm)


@forms("cublasNrm2Ex")
def nrm2_ex(
    handle: int, n: int, x: Address, xType: int, incx: int, result: Address, resultType: int, executionType: int
) -> None:
    dtype = element_type(xType)
    require_type("resultType", resultType, real_dtype(dtype))
    require_type("executionType", executionType, real_dtype(execution_type(dtype)))
    nrm2(dtype, handle, n, x, incx, result)


@forms("cublas{{X}|{Y}{x}}asum")
def asum(dtype: DType, handle: int, n: int, x: Address, incx: int, result: Address) -> None:
    values = vector("x", x, dtype, max(n, 0), incx)
    _reduce(handle, values, result, real_dtype(execution_type(dtype)), lambda each: _magnitudes(each).sum())


@forms("cublasAsumEx")
def asum_ex(
    handle: int, n: int, x: Address, xType: int, incx: int, result: Address, resultType: int, executionType: int
) -> None:
    dtype = element_type(xType)
    require_type("resultType", resultType, real_dtype(execution_type(dtype)))
    require_type("executionType", executionType, execution_type(dtype))
    asum(dtype, handle, n, x, incx, result)


@forms("cublasI{x}amax", largest=True)
@forms("cublasI{x}amin", largest=False)
def extreme(dtype: DType, handle: int, n: int, x: Address, incx: int, result: Address, *, largest: bool) -> None:
    def position(values: Values) -> Any:
        """The first, counted from 1. A NaN never wins."""
        magnitudes = _magnitudes(values)
        return 1 + np.argmax(magnitudes == (np.fmax if largest else np.fmin).reduce(magnitudes))

    _reduce(handle, vector("x", x, dtype, max(n, 0), incx), result, int, position)


@forms("cublasIamaxEx", largest=True)
@forms("cublasIaminEx", largest=False)
def extreme_ex(handle: int, n: int, x: Address, xType: int, incx: int, result: Address, *, largest: bool) -> None:
    extreme(element_type(xType), handle, n, x, incx, result, largest=largest)


@forms("cublas{X}dot{|u}", conjugates=False)
@forms("cublas{X}dotc", conjugates=True)
def dot(
    dtype: DType, handle: int, n: int, x: Address, incx: int, y: Address, incy: int, result: Address,
    *, conjugates: bool,
) -> None:  # fmt: skip
    call = Call(find_handle(handle))
    first, second = map(call.reads, pair(dtype, n, x, incx, y, incy))
    output = call.result("result", result, dtype)
    call.submit(lambda: output.store(_dot(first.load().conj() if conjugates else first.load(), second.load())))


@forms("cublasDotEx", conjugates=False)
@forms("cublasDotcEx", conjugates=True)
def dot_ex(
    handle: int, n: int, x: Address, xType: int, incx: int, y: Address, yType: int, incy: int,
    result: Address, resultType: int, executionType: int, *, conjugates: bool,
) -> None:  # fmt: skip
    dtype = element_type(xType, yType, resultType)
    require_type("executionType", executionType, execution_type(dtype))
    dot(dtype, handle, n, x, incx, y, incy, result, conjugates=conjugates)


@forms("cublas{X}scal")
@forms("cublas{X}{y}scal", is_real=True)
def scal(dtype: DType, handle: int, n: int, alpha: Address, x: Address, incx: int, *, is_real: bool = False) -> None:
    call = Call(find_handle(handle))
    if n > 0 and incx > 0:
        scale = call.scalar("alpha", alpha, real_dtype(dtype) if is_real else execution_type(dtype))
        values = call.updates(vector("x", x, dtype, n, incx))
        call.submit(lambda: values.store(scale() * values.load()))


@forms("cublasScalEx")
def scal_ex(
    handle: int, n: int, alpha: Address, alphaType: int, x: Address, xType: int, incx: int, executionType: int
) -> None:
    dtype = element_type(xType)
    require_type("alphaType", alphaType, require_type("executionType", executionType, execution_type(dtype)))
    scal(dtype, handle, n, alpha, x, incx)


@forms("cublas{X}axpy")
def axpy(dtype: DType, handle: int, n: int, alpha: Address, x: Address, incx: int, y: Address, incy: int) -> None:
    call = Call(find_handle(handle))
    if n > 0:
        scale = call.scalar("alpha", alpha, execution_type(dtype))
        source, target = pair(dtype, n, x, incx, y, incy)
        call.require_apart(call.updates(target), call.reads(source), may_coincide=True)
        call.submit(lambda: scale() and target.store(scale() * source.load() + target.load()))


@forms("cublasAxpyEx")
def axpy_ex(
    handle: int, n: int, alpha: Address, alphaType: int, x: Address, xType: int, incx: int,
    y: Address, yType: int, incy: int, executionType: int,
) -> None:  # fmt: skip
    dtype = element_type(xType, yType)
    require_type("alphaType", alphaType, require_type("executionType", executionType, execution_type(dtype)))
    axpy(dtype, handle, n, alpha, x, incx, y, incy)


@forms("cublas{X}copy", swaps=False)
@forms("cublas{X}swap", swaps=True)
def move(dtype: DType, handle: int, n: int, x: Address, incx: int, y: Address, incy: int, *, swaps: bool) -> None:
    call = Call(find_handle(handle))
    operands = pair(dtype, n, x, incx, y, incy)
    moves = [
        (call.reads(source, may_be_unwritten=True), call.writes(target))
        for source, target in (operands, operands[::-1])[: 1 + swaps]
    ]

    def compute() -> None:
        for target, values in [(target, source.view().copy() if swaps else source.view()) for source, target in moves]:
            np.copyto(target.view(), values)

    if incx:  # or else it fills y with one element, which may be y's own
        call.require_apart(operands[1], operands[0], may_coincide=True)
    if n > 0:
        call.submit(compute)


@forms("cublasCopyEx", swaps=False)
@forms("cublasSwapEx", swaps=True)
def move_ex(
    handle: int, n: int, x: Address, xType: int, incx: int, y: Address, yType: int, incy: int, *, swaps: bool
) -> None:
    move(element_type(xType, yType), handle, n, x, incx, y, incy, swaps=swaps)
