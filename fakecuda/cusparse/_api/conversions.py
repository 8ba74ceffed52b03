"""Between the formats, between dense and sparse matrices, and without the small elements."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math import Operand, Values, dtype_of, matrix, vector
from fakecuda._math.sparse import Format, bad_indices, base_of_general, checked_offsets, csr_matrix, expand
from fakecuda._runtime import output
from fakecuda._runtime.errors import member
from fakecuda.cusparse._descriptors import MOVABLE_TYPES, DenseMatrix, Sparse
from fakecuda.cusparse._library import SparseCall, buffer_queries, not_on_a_gpu, require, serves, types

buffer_queries("SparseToDense_bufferSize", "DenseToSparse_bufferSize", "Csr2cscEx2_bufferSize")


def _running_total(counts: Values) -> Values:
    return np.concatenate([[0], np.cumsum(counts)])


def _alike(call: SparseCall, sparse_name: str, dense_name: str) -> tuple[Sparse, Operand]:
    given = vars(call.given)
    sparse, dense = rt.by_handle(Sparse, given[sparse_name]), rt.by_handle(DenseMatrix, given[dense_name])
    require((sparse.rows, sparse.columns) == (dense.rows, dense.columns), "matA and matB must have one shape")
    require(given["alg"] == 0, f"there is no algorithm {given['alg']}")
    if sparse.value_type != dense.value_type or sparse.value_type not in MOVABLE_TYPES:
        raise not_on_a_gpu("a conversion with these value types")
    return sparse, dense.operand(dense_name)


@serves("SparseToDense")
def to_dense(call: SparseCall) -> None:
    described, dense = _alike(call, "matA", "matB")
    sparse = described.operand("matA").read_by(call)
    call.writes(dense)
    call.buffer(sparse.format is not Format.COO and sparse.nnz)

    def convert() -> None:
        rows, columns = sparse.coordinates()
        dense.view()[...] = np.zeros((), dense.dtype)
        # Repeated elements are not summed. A GPU mostly keeps the first, and NumPy the last.
        backwards = np.arange(len(rows) - 1, -1, -1)
        dense.view()[rows[backwards], columns[backwards]] = sparse.values.view()[backwards]

    call.submit(convert)


def _by_major(call: SparseCall) -> tuple[Sparse, Operand]:
    """For CSC, the dense matrix is transposed."""
    described, dense = _alike(call, "matB", "matA")
    call.reads(dense)
    call.buffer(all(dense.shape))
    is_csc = described.format is Format.CSC
    return described, dense._replace(shape=dense.shape[::-1], strides=dense.strides[::-1]) if is_csc else dense


@serves("DenseToSparse_analysis")
def count_nonzeros(call: SparseCall) -> None:
    described, dense = _by_major(call)
    offsets = None if described.format is Format.COO else call.writes(described.operand("matB").major)

    def count() -> None:
        totals = _running_total(np.count_nonzero(dense.load(), axis=1))
        described.nnz = int(totals[-1])
        if offsets:
            offsets.store(totals + described.base)

    call.submit(count, wait=True)


@serves("DenseToSparse_convert")
def to_sparse(call: SparseCall) -> None:
    described, dense = _by_major(call)
    sparse = described.operand("matB")
    indices, values = call.writes(sparse.minor), call.writes(sparse.values)
    (call.writes if sparse.format is Format.COO else call.reads)(sparse.major)

    def convert() -> None:
        majors, minors = np.nonzero(dense.load())
        if len(majors) != sparse.nnz:
            raise bad_indices(f"matA has {len(majors)} elements that are not zero, and matB has room for {sparse.nnz}")
        if sparse.format is Format.COO:
            sparse.major.store(majors + sparse.base)
        elif sparse.major.view()[-1] - sparse.base != sparse.nnz:
            raise bad_indices("matB must have the offsets that cusparseDenseToSparse_analysis wrote")
        indices.store(minors + sparse.base)
        values.view()[...] = dense.view()[majors, minors]

    call.submit(convert)


@serves("Csr2cscEx2")
def csr_to_csc(call: SparseCall) -> None:
    given = call.given
    base, has_values = (
        int(member(types.cusparseIndexBase_t, given.idxBase)),
        member(types.cusparseAction_t, given.copyValues),
    )
    member(types.cusparseCsr2CscAlg_t, given.alg)
    if given.valType not in MOVABLE_TYPES:
        raise not_on_a_gpu("a conversion with this value type")
    shape, dtype = (given.m, given.n), dtype_of(given.valType)
    a = csr_matrix("CSR", shape, given.nnz, (given.csrRowPtr, given.csrColInd, given.csrVal), dtype, base)
    b = csr_matrix("CSC", shape[::-1], given.nnz, (given.cscColPtr, given.cscRowInd, given.cscVal), dtype, base)
    if not all(shape):
        return
    a.read_by(call, bool(has_values))
    for array in (b.major, b.minor, b.values)[: 2 + has_values]:
        call.writes(array)
    call.buffer()
    call.stream.refuse_capture()  # a GPU's graph of it faults

    def convert() -> None:
        offsets, indices = a.structure()
        places = call.sparse.csr_array((np.arange(len(indices), dtype=np.int32), indices, offsets), shape).tocsc()
        b.major.store(places.indptr + base)
        b.minor.view()[: len(indices)] = places.indices + base
        if has_values:
            b.values.view()[: len(indices)] = a.values.view()[places.data]

    call.submit(convert)


@serves("{X}nnz")
def count_dense(call: SparseCall) -> None:
    given = call.given
    base_of_general(given.descrA)
    by_column = member(types.cusparseDirection_t, given.dirA)
    a = call.reads(matrix("A", given.A, given.dtype, given.m, given.n, given.lda))
    counts = call.writes(call.indices("nnzPerRowCol", a.shape[by_column]))
    total = call.result("nnzTotalDevHostPtr", given.nnzTotal, np.int32)

    def count() -> None:
        counts.store(np.count_nonzero(a.view(), axis=1 - by_column))
        total.store(counts.view().sum())

    call.submit(count)


class _Compression:
    """The elements of A whose magnitude is above the tolerance. A NaN's is not."""

    def __init__(self, call: SparseCall) -> None:
        self._call, given = call, call.given
        self.base = base_of_general(given.descrA)
        self.tolerance: Any = given.tol.x if given.dtype.kind == "c" else given.tol
        require(given.m >= 0 and self.tolerance >= 0, "m and tol cannot be negative")
        self._offsets = call.reads(call.indices("csrRowPtrA", given.m + 1 if given.m else 0))

    def choose(self) -> tuple[Values, Values, Values]:
        """The values, which of them are kept, and the new offsets from 0."""
        given = self._call.given
        offsets = checked_offsets(self._offsets, self.base, np.iinfo(np.int32).max) if given.m else np.zeros(1, int)
        values = self._call.reads(vector("csrValA", given.csrValA, given.dtype, int(offsets[-1]))).view()
        is_kept = abs(values) > self.tolerance
        return values, is_kept, _running_total(is_kept)[offsets]


@serves("{X}nnz_compress")
def count_large(call: SparseCall) -> None:
    compression, counts = _Compression(call), call.writes(call.indices("nnzPerRow", call.given.m))
    total = call.result("nnzC", call.given.nnzC, np.int32)

    def count() -> None:
        offsets = compression.choose()[2]
        counts.store(np.diff(offsets))
        total.store(offsets[-1])

    call.submit(count)


@functools.cache
def _warn_of_lost_negatives() -> None:
    output.report(
        "csr2csr_compress, which CuPy's eliminate_zeros calls, counts the negative elements of a real matrix and does "
        "not copy them. NVIDIA's library has this bug, so the result here is as wrong as on a GPU"
    )


@serves("{X}csr2csr_compress")
def keep_large(call: SparseCall) -> None:
    given, compression = call.given, _Compression(call)
    counts, new_offsets = (
        call.reads(call.indices("nnzPerRow", given.m)),
        call.writes(call.indices("csrRowPtrC", given.m + 1)),
    )

    def convert() -> None:
        values, is_kept, offsets = compression.choose()
        if not np.array_equal(counts.view(), np.diff(offsets)):
            raise bad_indices("nnzPerRow must have the counts that nnz_compress gives for this tolerance")
        indices, count = call.reads(call.indices("csrColIndA", len(values))).view(), int(offsets[-1])
        sources, places = np.flatnonzero(is_kept), np.arange(count)
        if given.dtype.kind == "f" and not (is_positive := values[sources] > 0).all():
            _warn_of_lost_negatives()
            rows, sources = expand(offsets)[is_positive], sources[is_positive]
            places = offsets[rows] + np.arange(len(rows)) - np.searchsorted(rows, rows)
        call.writes(call.indices("csrColIndC", count)).view()[places] = indices[sources]
        call.writes(vector("csrValC", given.csrValC, given.dtype, count)).view()[places] = values[sources]
        new_offsets.store(offsets + compression.base)

    call.submit(convert)
