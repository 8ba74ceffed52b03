"""Products of a sparse matrix and a dense vector or matrix, and a dense product sampled by a sparse matrix."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math import DType, Operand, Scalar, Values
from fakecuda._math.sparse import Format, SparseMatrix
from fakecuda.cusparse._descriptors import (
    BF16,
    C16,
    C32,
    C64,
    CBF16,
    F16,
    F32,
    F64,
    I8,
    I32,
    STANDARD_TYPES,
    DenseMatrix,
    DenseVector,
    Operation,
    Sparse,
    require_product,
)
from fakecuda.cusparse._library import SparseCall, buffer_queries, not_on_a_gpu, require, serves

# The two factors, the result and the arithmetic
_SDDMM_TYPES = {*((each,) * 4 for each in STANDARD_TYPES), (F16, F16, F16, F32), (F16, F16, F32, F32)}
_SPMM_TYPES = _SDDMM_TYPES | {
    *((BF16, BF16, result, F32) for result in (BF16, F32)),
    *((I8, I8, result, result) for result in (I32, F32)),
    *((half, half, half, C32) for half in (C16, CBF16)),
}
_SPMV_TYPES = _SPMM_TYPES | {(F32, C32, C32, C32), (F64, C64, C64, C64), (F32, F64, F64, F64)}
_SPMV_ALGORITHMS: dict[Format, tuple[int, ...]] = {Format.CSR: (0, 2, 3), Format.CSC: (0, 2, 3), Format.COO: (0, 1, 4)}
_SPMM_ALGORITHMS = {Format.CSR: (0, 4, 6, 12), Format.CSC: (0, 4, 6), Format.COO: (0, 1, 2, 3, 5)}
_CSR_ALG3 = 12
_SAMPLED_AT_ONCE = 1 << 18  # elements of each factor


def _accumulate(call: SparseCall, output: Operand, product: Values, beta: Scalar) -> None:
    if beta():
        product += beta() * call.reads(output).load()
    output.store(product)


def _batch_count(*matrices: Sparse | DenseMatrix) -> int:
    counts = {each.batch_count for each in matrices}
    require(len(counts) == 1, "the three matrices must have one batch count: give a shared matrix the stride 0")
    return counts.pop()


class _Product:
    """The checks of SpMV and SpMM, which their queries make too."""

    def __init__(self, call: SparseCall) -> None:
        given = call.given
        a = rt.by_handle(Sparse, given.matA)
        self.terms: list[tuple[SparseMatrix, Operand, Operand]]
        if hasattr(given, "vecX"):
            x, y = rt.by_handle(DenseVector, given.vecX), rt.by_handle(DenseVector, given.vecY)
            self.dtype = call.compute_type(_SPMV_TYPES, a.value_type, x.value_type, y.value_type)
            self.terms, algorithms = [(a.operand("matA"), x.operand("vecX"), y.operand("vecY"))], _SPMV_ALGORITHMS
            self.needs_buffer = a.nnz > 0
        else:
            b, c = rt.by_handle(DenseMatrix, given.matB), rt.by_handle(DenseMatrix, given.matC)
            self.dtype = call.compute_type(_SPMM_TYPES, a.value_type, b.value_type, c.value_type)
            batches, algorithms = range(_batch_count(a, b, c)), _SPMM_ALGORITHMS
            self.terms = [(a.operand("matA", i), b.operand("matB", i), c.operand("matC", i)) for i in batches]
            self.needs_buffer = a.nnz > 0 and a.format is not Format.COO
        self.op_a, self.op_b = Operation(call, "opA", self.dtype), Operation(call, "opB", self.dtype)
        require(given.alg in algorithms[a.format], f"the algorithm {given.alg} is not for the {a.format.name} format")
        if given.alg == _CSR_ALG3 and (self.op_a.transposes or self.op_b.conjugates):
            raise not_on_a_gpu("these operations with CUSPARSE_SPMM_CSR_ALG3")
        left, right, result = self.terms[0]
        require_product(self.op_a.shape(left.shape), self.op_b.shape(right.shape), result.shape)


@serves("SpMV", "SpMM")
def multiply(call: SparseCall) -> None:
    product = _Product(call)
    dtype = product.dtype
    alpha, beta = call.factor("alpha", dtype), call.factor("beta", dtype)
    call.buffer(product.needs_buffer)
    for a, b, c in product.terms:
        a.read_by(call)
        call.reads(b, may_be_unwritten=True)  # the rows that no column of A names are not read
        call.writes(c)
        if a.nnz and c.span == b.span:  # a part of it may be one that no column of A names
            call.require_apart(c, b)

    def compute() -> None:
        for a, b, c in product.terms:
            if alpha() and a.nnz:
                sparse, dense = product.op_a(a.load(dtype)), product.op_b(b.load().astype(dtype, copy=False))
                result = sparse @ dense
                if alpha() != 1:
                    result *= alpha()
            else:
                result = np.zeros(c.shape, dtype)
            _accumulate(call, c, result, beta)

    call.submit(compute)


class _Sampling:
    """The checks of SDDMM."""

    def __init__(self, call: SparseCall) -> None:
        given = call.given
        a, b = rt.by_handle(DenseMatrix, given.matA), rt.by_handle(DenseMatrix, given.matB)
        c = rt.by_handle(Sparse, given.matC)
        if c.format is not Format.CSR:
            raise not_on_a_gpu(f"SDDMM in the {c.format.name} format")
        self.dtype: DType = call.compute_type(_SDDMM_TYPES, a.value_type, b.value_type, c.value_type)
        self.op_a, self.op_b = Operation(call, "opA", self.dtype), Operation(call, "opB", self.dtype)
        if self.op_a.conjugates or self.op_b.conjugates:
            raise not_on_a_gpu("SDDMM with a conjugate transpose, for which it gives junk")
        require(given.alg == 0, f"there is no algorithm {given.alg}")
        batches = range(_batch_count(a, b, c))
        self.terms = [(a.operand("matA", i), b.operand("matB", i), c.operand("matC", i)) for i in batches]
        left, right, result = self.terms[0]
        require_product(self.op_a.shape(left.shape), self.op_b.shape(right.shape), result.shape)


@serves("SDDMM")
def sample(call: SparseCall) -> None:
    product = _Sampling(call)
    alpha, beta = call.factor("alpha", product.dtype), call.factor("beta", product.dtype)
    call.buffer(product.terms[0][2].nnz)
    for a, b, c in product.terms:
        call.reads(a)
        call.reads(b)
        call.writes(c.read_by(call, values=False).values)

    def compute() -> None:
        for a, b, c in product.terms:
            left, right = (np.ascontiguousarray(each) for each in (product.op_a(a.load()), product.op_b(b.load()).T))
            (rows, columns), sums = c.coordinates(), np.zeros(c.nnz, product.dtype)
            step = max(1, _SAMPLED_AT_ONCE // max(1, left.shape[1]))
            for start in range(0, len(rows), step):
                part = slice(start, min(start + step, len(rows)))
                sums[part] = np.einsum("ij,ij->i", left[rows[part]], right[columns[part]])
            _accumulate(call, c.values, alpha() * sums, beta)

    call.submit(compute)


def _preprocess(check: Callable[[SparseCall], Any]) -> Callable[[SparseCall], None]:
    """It only makes a GPU faster."""

    def preprocess(call: SparseCall) -> None:
        check(call)

    return preprocess


for _name, _check in ("SpMV", _Product), ("SpMM", _Product), ("SDDMM", _Sampling):
    buffer_queries(f"{_name}_bufferSize", check=_check)
    serves(f"{_name}_preprocess")(_preprocess(_check))
