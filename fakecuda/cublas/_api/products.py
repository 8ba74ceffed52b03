"""General products of matrices, and of a matrix and a vector: alone, and in every kind of batch."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fakecuda._math import (
    BFLOAT16,
    Address,
    Call,
    DType,
    Failure,
    Operand,
    Values,
    dtype_of,
    host_array,
    matrix,
    vector,
)
from fakecuda._math.batches import pointer_array
from fakecuda._runtime import invalid_value
from fakecuda._runtime.errors import not_supported
from fakecuda.cublas._accumulation import Batch, accumulation
from fakecuda.cublas._api.level1 import execution_type
from fakecuda.cublas._arithmetic import FLOAT, HALF, INT32, Arithmetic, arithmetic_for, native_compute
from fakecuda.cublas._library import Status, find_handle, forms, types
from fakecuda.cublas._operands import applied, mode, transposed

_ALGORITHMS = frozenset(types.cublasGemmAlgo_t)
_CONJUGATE = types.cublasOperation_t.CUBLAS_OP_CONJG
_POINTER_SIZE = 8


class _Matrix(NamedTuple):
    address: int
    dtype: DType
    ld: int
    stride: int | None = 0  # None if the address is that of an array of pointers

    def batch(self, count: int, item: Callable[[int], Operand]) -> Batch:
        if self.stride is None:
            return pointer_array(self.address, count, item(0))
        return item(self.address).batched(count, self.stride)


class _Product(NamedTuple):
    transa: int
    transb: int
    m: int
    n: int
    k: int
    alpha: int
    beta: int
    batch_count: int = 1


def _gemm_action(call: Call, arithmetic: Arithmetic, problem: _Product, *matrices: _Matrix) -> Callable[[], None]:
    (transa, transb, m, n, k, alpha, beta, count), (a, b, c) = problem, matrices
    first, second = mode("transa", transa), mode("transb", transb)
    inputs = (
        a.batch(count, lambda address: transposed("A", address, a.dtype, first, m, k, a.ld)),
        b.batch(count, lambda address: transposed("B", address, b.dtype, second, k, n, b.ld)),
    )
    output = c.batch(count, lambda address: matrix("C", address, c.dtype, m, n, c.ld))
    if arithmetic.scale == INT32 and (a.address | a.ld | b.address | b.ld) % 4:
        raise not_supported("an integer product needs A, B, lda and ldb to be multiples of 4")
    if 0 in output.shape:
        return lambda: None
    scale, weight = call.scalar("alpha", alpha, arithmetic.scale), call.scalar("beta", beta, arithmetic.scale)

    def product(left: Values, right: Values, out: Values | None) -> Values:
        return arithmetic.multiply(applied(first, left), applied(second, right), out)

    return accumulation(call, scale, inputs, product, weight, output, tests_alpha=c.stride is not None)


def _gemm(handle: int, problem: _Product, *matrices: _Matrix, compute: int | None = None, algorithm: int = -1) -> None:
    found = find_handle(handle)
    if algorithm not in _ALGORITHMS:
        raise invalid_value(f"{algorithm} is not an algorithm")
    a, b, c = (each.dtype for each in matrices)
    compute = native_compute(c) if compute is None else compute
    call, arithmetic = Call(found), arithmetic_for(found.device, compute, a, b, c, found.math_mode)
    call.submit(_gemm_action(call, arithmetic, problem, *matrices))


@forms("cublas{X}gemm", "cublas{X}gemm3m")
def gemm(
    dtype: DType, handle: int, transa: int, transb: int, m: int, n: int, k: int,
    alpha: Address, A: Address, lda: int, B: Address, ldb: int, beta: Address, C: Address, ldc: int,
) -> None:  # fmt: skip
    matrices = _Matrix(A, dtype, lda), _Matrix(B, dtype, ldb), _Matrix(C, dtype, ldc)
    _gemm(handle, _Product(transa, transb, m, n, k, alpha, beta), *matrices)


@forms("cublas{X}gemmBatched", "cublas{X}gemm3mBatched")
def gemm_batched(
    dtype: DType, handle: int, transa: int, transb: int, m: int, n: int, k: int,
    alpha: Address, A: Address, lda: int, B: Address, ldb: int, beta: Address, C: Address, ldc: int, batchCount: int,
) -> None:  # fmt: skip
    matrices = _Matrix(A, dtype, lda, None), _Matrix(B, dtype, ldb, None), _Matrix(C, dtype, ldc, None)
    _gemm(handle, _Product(transa, transb, m, n, k, alpha, beta, batchCount), *matrices)


@forms("cublas{X}gemmStridedBatched", "cublas{X}gemm3mStridedBatched")
def gemm_strided(
    dtype: DType, handle: int, transa: int, transb: int, m: int, n: int, k: int,
    alpha: Address, A: Address, lda: int, strideA: int, B: Address, ldb: int, strideB: int,
    beta: Address, C: Address, ldc: int, strideC: int, batchCount: int,
) -> None:  # fmt: skip
    matrices = _Matrix(A, dtype, lda, strideA), _Matrix(B, dtype, ldb, strideB), _Matrix(C, dtype, ldc, strideC)
    _gemm(handle, _Product(transa, transb, m, n, k, alpha, beta, batchCount), *matrices)


@forms("cublasGemmStridedBatchedEx")
def gemm_strided_ex(
    handle: int, transa: int, transb: int, m: int, n: int, k: int, alpha: Address,
    A: Address, Atype: int, lda: int, strideA: int | None, B: Address, Btype: int, ldb: int, strideB: int | None,
    beta: Address, C: Address, Ctype: int, ldc: int, strideC: int | None, batchCount: int, computeType: int, algo: int,
) -> None:  # fmt: skip
    a, b = _Matrix(A, dtype_of(Atype), lda, strideA), _Matrix(B, dtype_of(Btype), ldb, strideB)
    problem, c = _Product(transa, transb, m, n, k, alpha, beta, batchCount), _Matrix(C, dtype_of(Ctype), ldc, strideC)
    _gemm(handle, problem, a, b, c, compute=computeType, algorithm=algo)


@forms("cublasGemmBatchedEx")
def gemm_batched_ex(
    handle: int, transa: int, transb: int, m: int, n: int, k: int, alpha: Address,
    A: Address, Atype: int, lda: int, B: Address, Btype: int, ldb: int,
    beta: Address, C: Address, Ctype: int, ldc: int, batchCount: int, computeType: int, algo: int,
) -> None:  # fmt: skip
    a, b, c = (A, Atype, lda, None), (B, Btype, ldb, None), (C, Ctype, ldc, None)
    gemm_strided_ex(handle, transa, transb, m, n, k, alpha, *a, *b, beta, *c, batchCount, computeType, algo)


@forms("cublasGemmEx")
def gemm_ex(
    handle: int, transa: int, transb: int, m: int, n: int, k: int, alpha: Address,
    A: Address, Atype: int, lda: int, B: Address, Btype: int, ldb: int,
    beta: Address, C: Address, Ctype: int, ldc: int, computeType: int, algo: int,
) -> None:  # fmt: skip
    a, b, c = (A, Atype, lda, 0), (B, Btype, ldb, 0), (C, Ctype, ldc, 0)
    gemm_strided_ex(handle, transa, transb, m, n, k, alpha, *a, *b, beta, *c, 1, computeType, algo)


@forms("cublas{X}gemmEx", "cublas{X}gemm3mEx")
def typed_gemm_ex(
    dtype: DType, handle: int, transa: int, transb: int, m: int, n: int, k: int, alpha: Address,
    A: Address, Atype: int, lda: int, B: Address, Btype: int, ldb: int, beta: Address, C: Address, Ctype: int, ldc: int,
) -> None:  # fmt: skip
    if (dtype.kind == "c") != (dtype_of(Ctype).kind == "c"):
        raise not_supported("alpha and C must be both real, or both complex")
    a, b, c = (A, Atype, lda), (B, Btype, ldb), (C, Ctype, ldc)
    gemm_ex(handle, transa, transb, m, n, k, alpha, *a, *b, beta, *c, native_compute(dtype), -1)


def _grouped(
    handle: int, modes: Sequence[int], sizes: Sequence[int], alpha: int, beta: int, matrices: Sequence[_Matrix],
    groups: int, compute: int,
) -> None:  # fmt: skip
    """`modes`, `sizes` and each matrix's `ld` are the addresses of host arrays, with an item for each group."""
    found = find_handle(handle)
    call, (a, b, c) = Call(found), (each.dtype for each in matrices)
    if call.has_device_scalars:
        raise not_supported("a grouped product needs CUBLAS_POINTER_MODE_HOST")
    arithmetic = arithmetic_for(found.device, compute, a, b, c, found.math_mode)
    columns = [host_array("an array of transposes", address, np.int32, groups) for address in modes]
    arrays = (*sizes, *(each.ld for each in matrices))
    columns += [host_array("an array of sizes", address, call.integer_type, groups) for address in arrays]
    actions, start = [], 0
    for group, (transa, transb, m, n, k, count, *lds) in enumerate(np.transpose(columns).tolist()):
        offset = group * arithmetic.scale.itemsize
        own = [each._replace(address=each.address + start, ld=ld) for each, ld in zip(matrices, lds, strict=True)]
        problem = _Product(transa, transb, m, n, k, alpha + offset, beta + offset, count)
        actions.append(_gemm_action(call, arithmetic, problem, *own))
        start += count * _POINTER_SIZE
    call.submit(lambda: [action() for action in actions])


@forms("cublas{X}gemmGroupedBatched")
def gemm_grouped(
    dtype: DType, handle: int, transa: Address, transb: Address, m: Address, n: Address, k: Address, alpha: Address,
    A: Address, lda: Address, B: Address, ldb: Address, beta: Address, C: Address, ldc: Address,
    group_count: int, group_size: Address,
) -> None:  # fmt: skip
    matrices = _Matrix(A, dtype, lda, None), _Matrix(B, dtype, ldb, None), _Matrix(C, dtype, ldc, None)
    _grouped(handle, (transa, transb), (m, n, k, group_size), alpha, beta, matrices, group_count, native_compute(dtype))


@forms("cublasGemmGroupedBatchedEx")
def gemm_grouped_ex(
    handle: int, transa: Address, transb: Address, m: Address, n: Address, k: Address, alpha: Address,
    A: Address, Atype: int, lda: Address, B: Address, Btype: int, ldb: Address, beta: Address,
    C: Address, Ctype: int, ldc: Address, group_count: int, group_size: Address, computeType: int,
) -> None:  # fmt: skip
    given = (A, Atype, lda), (B, Btype, ldb), (C, Ctype, ldc)
    matrices = [_Matrix(address, dtype_of(data_type), ld, None) for address, data_type, ld in given]
    _grouped(handle, (transa, transb), (m, n, k, group_size), alpha, beta, matrices, group_count, computeType)


@forms("cublas{X}gemvStridedBatched")
@forms("cublasHSHgemvStridedBatched", element=HALF)
@forms("cublasHSSgemvStridedBatched", element=HALF, result=FLOAT)
@forms("cublasTSTgemvStridedBatched", element=BFLOAT16)
@forms("cublasTSSgemvStridedBatched", element=BFLOAT16, result=FLOAT)
def gemv_strided(
    dtype: DType, handle: int, trans: int, m: int, n: int, alpha: Address, A: Address, lda: int, strideA: int | None,
    x: Address, incx: int, stridex: int | None, beta: Address, y: Address, incy: int, stridey: int | None,
    batchCount: int, *, result: DType | None = None,
) -> None:  # fmt: skip
    """NVIDIA's checks less here than in any other function of level 2."""
    call = Call(find_handle(handle))
    if min(m, n) <= 0:
        return
    if batchCount < 0:
        raise Failure(Status.CUBLAS_STATUS_EXECUTION_FAILED, f"the batch count is {batchCount}")
    operation = "N" if trans == _CONJUGATE else mode("trans", trans)
    rows, columns = (m, n) if operation == "N" else (n, m)
    result = dtype if result is None else result
    inputs = (
        _Matrix(A, dtype, lda, strideA).batch(batchCount, lambda at: matrix("A", at, dtype, m, n, lda)),
        _Matrix(x, dtype, incx, stridex).batch(batchCount, lambda at: vector("x", at, dtype, columns, incx)),
    )
    output = _Matrix(y, result, incy, stridey).batch(batchCount, lambda at: vector("y", at, result, rows, incy))
    scale, weight = call.scalar("alpha", alpha, execution_type(dtype)), call.scalar("beta", beta, execution_type(dtype))

    def product(a: Values, vectors: Values, _: object) -> Any:
        a = a if operation == "N" else applied("T", a)
        if operation == "C" or trans == _CONJUGATE:  # without a copy of the matrix
            return np.conj(a @ np.conj(vectors)[..., None])[..., 0]
        return (a @ np.ascontiguousarray(vectors)[..., None])[..., 0]

    call.submit(accumulation(call, scale, inputs, product, weight, output))


@forms("cublas{X}gemvBatched")
@forms("cublasHSHgemvBatched", element=HALF)
@forms("cublasHSSgemvBatched", element=HALF, result=FLOAT)
@forms("cublasTSTgemvBatched", element=BFLOAT16)
@forms("cublasTSSgemvBatched", element=BFLOAT16, result=FLOAT)
def gemv_batched(
    dtype: DType, handle: int, trans: int, m: int, n: int, alpha: Address, A: Address, lda: int, x: Address, incx: int,
    beta: Address, y: Address, incy: int, batchCount: int, *, result: DType | None = None,
) -> None:  # fmt: skip
    operands = A, lda, None, x, incx, None, beta, y, incy, None
    gemv_strided(dtype, handle, trans, m, n, alpha, *operands, batchCount, result=result)


@forms("cublas{X}gemv")
def gemv(
    dtype: DType, handle: int, trans: int, m: int, n: int, alpha: Address, A: Address, lda: int, x: Address, incx: int,
    beta: Address, y: Address, incy: int,
) -> None:  # fmt: skip
    gemv_strided(dtype, handle, trans, m, n, alpha, A, lda, 0, x, incx, 0, beta, y, incy, 0, 1)
