"""The descriptors of the generic API. A call takes operands from them, since the program may change them afterwards."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math import DType, Operand, dtype_of, matrix, vector
from fakecuda._math.descriptors import Descriptor
from fakecuda._math.sparse import Format, SparseMatrix
from fakecuda.cusparse._library import SparseCall, not_on_a_gpu, require

# The values of cudaDataType
F32, F64, F16, I8, C32, C64, C16, I32, BF16, CBF16 = 0, 1, 2, 3, 4, 5, 6, 10, 14, 15
STANDARD_TYPES = (F32, F64, C32, C64)
MOVABLE_TYPES = (*STANDARD_TYPES, F16, BF16, C16, CBF16, I8)

ROW_MAJOR = 2
_INDEX_TYPES = {2: np.int32, 3: np.int64}


def index_dtype(index_type: int) -> Any:
    if index_type not in _INDEX_TYPES:
        raise not_on_a_gpu("16-bit indices")
    return _INDEX_TYPES[index_type]


@dataclass(eq=False)
class DenseVector(Descriptor):
    noun = "a dense vector's descriptor"
    size: int
    values: int
    value_type: int

    def operand(self, name: str) -> Operand:
        """As a matrix of one column."""
        return matrix(name, self.values, dtype_of(self.value_type), self.size, 1, max(1, self.size))


@dataclass(eq=False)
class SparseVector(Descriptor):
    noun = "a sparse vector's descriptor"
    size: int
    nnz: int
    indices: int
    values: int
    index_type: int
    base: int
    value_type: int


@dataclass(eq=False)
class DenseMatrix(Descriptor):
    noun = "a dense matrix's descriptor"
    rows: int
    columns: int
    ld: int
    values: int
    value_type: int
    order: int
    batch_count: int = 1
    batch_stride: int = 0

    def operand(self, name: str, batch: int = 0) -> Operand:
        dtype = dtype_of(self.value_type)
        address = self.values + batch * self.batch_stride * dtype.itemsize
        return matrix(name, address, dtype, self.rows, self.columns, max(1, self.ld), self.order == ROW_MAJOR)


@dataclass(eq=False)
class Sparse(Descriptor):
    noun = "a sparse matrix's descriptor"
    format: Format
    rows: int
    columns: int
    nnz: int
    major: int
    minor: int
    values: int
    index_type: int
    base: int
    value_type: int
    batch_count: int = 1
    batch_strides: tuple[int, int] = (0, 0)  # of `major`, and of the other two arrays
    fill_mode: int = 0
    diagonal_type: int = 0

    def operand(self, name: str, batch: int = 0) -> SparseMatrix:
        def array(part: str, address: int, dtype: Any, length: int, stride: int) -> Operand:
            return vector(f"{name}'s {part}", address + batch * stride * np.dtype(dtype).itemsize, dtype, length)

        index, (major_stride, stride) = index_dtype(self.index_type), self.batch_strides
        length = {Format.CSR: self.rows + 1, Format.CSC: self.columns + 1, Format.COO: self.nnz}[self.format]
        major = array("rows" if self.format is Format.COO else "offsets", self.major, index, length, major_stride)
        minor = array("indices", self.minor, index, self.nnz, stride)
        values = array("values", self.values, dtype_of(self.value_type), self.nnz, stride)
        return SparseMatrix(self.format, (self.rows, self.columns), major, minor, values, self.base)


def dense_operands(call: SparseCall) -> tuple[DenseVector, DenseVector] | tuple[DenseMatrix, DenseMatrix]:
    """The input and the output of a function that has one form for vectors and one for matrices."""
    given = call.given
    if hasattr(given, "vecX"):
        return rt.by_handle(DenseVector, given.vecX), rt.by_handle(DenseVector, given.vecY)
    return rt.by_handle(DenseMatrix, given.matB), rt.by_handle(DenseMatrix, given.matC)


class Operation:
    """cusparseOperation_t"""

    def __init__(self, call: SparseCall, name: str, dtype: DType) -> None:
        code = getattr(call.given, name, 0)
        require(0 <= code <= 2, f"{name} is {code}, which is no operation")
        self.transposes, self.conjugates = code > 0, code == 2
        require(dtype.kind == "c" or not self.conjugates, f"{name} cannot be CONJUGATE_TRANSPOSE for real types")

    def shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[::-1] if self.transposes else shape

    def __call__(self, values: Any) -> Any:
        return values.conj().T if self.conjugates else values.T if self.transposes else values


def require_product(left: tuple[int, ...], right: tuple[int, ...], result: tuple[int, ...]) -> None:
    fits = left[1] == right[0] and result == (left[0], right[1])
    require(fits, f"the product of the shapes {left} and {right} does not have the shape {result}")
