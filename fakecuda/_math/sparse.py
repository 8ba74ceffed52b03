"""Sparse matrices in device memory, for cuSPARSE and cuSOLVER. SciPy trusts indices, so ours are checked copies."""

from __future__ import annotations

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math.calls import Call
from fakecuda._math.descriptors import Descriptor
from fakecuda._math.elements import Values
from fakecuda._math.library import Failure, scipy
from fakecuda._math.operands import Operand, vector

_MATRIX_TYPE_NOT_SUPPORTED = 8  # in both libraries


class Format(IntEnum):
    CSR = 1
    CSC = 2
    COO = 3


class MatrixDescriptor(Descriptor):
    """cusparseMatDescr_t"""

    noun = "a matrix descriptor"
    stale_code = rt.Code.NOT_INITIALIZED
    kind = fill_mode = diagonal_type = base = 0


def base_of_general(descriptor: int) -> int:
    found = rt.by_handle(MatrixDescriptor, descriptor)
    if found.kind:
        raise Failure(_MATRIX_TYPE_NOT_SUPPORTED, "the matrix type must be CUSPARSE_MATRIX_TYPE_GENERAL")
    return found.base


def bad_indices(detail: str) -> rt.CudaError:
    """For an action to raise. A GPU would fault, hang or give junk."""
    return rt.CudaError(rt.Code.ILLEGAL_ADDRESS, detail)


def checked_indices(indices: Operand, base: int, limit: int, count: int | None = None) -> Values:
    """The first `count`, counted from 0."""
    values: Values = indices.view()[:count] - base
    if values.size and (unsigned := values.view(f"u{values.itemsize}")).max() >= limit:
        place = int(np.argmax(unsigned >= limit))
        allowed = f"{base} to {limit + base - 1}"
        raise bad_indices(f"element {place} of {indices.name} is {values[place] + base}, which is outside {allowed}")
    return values


def checked_offsets(offsets: Operand, base: int, nnz: int) -> Values:
    values = checked_indices(offsets, base, nnz + 1)
    if values[0] or (values[1:] < values[:-1]).any():
        raise bad_indices(f"{offsets.name} must start at the index base, {base}, and never decrease")
    return values


def expand(offsets: Values) -> Values:
    """The row of each element, from the rows' offsets."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=offsets.dtype), np.diff(offsets))


def compress(sorted_rows: Values, count: int) -> Values:
    return np.searchsorted(sorted_rows, np.arange(count + 1, dtype=sorted_rows.dtype))


class SparseMatrix(NamedTuple):
    """As for an `Operand`, only an action may use the methods that read memory."""

    format: Format
    shape: tuple[int, int]
    major: Operand  # the offsets, or a COO matrix's rows
    minor: Operand
    values: Operand
    base: int

    @property
    def nnz(self) -> int:
        return self.minor.shape[0]

    def read_by(self, call: Call, values: bool = True) -> SparseMatrix:
        for operand in (self.major, self.minor, self.values)[: 2 + values] if self.nnz else ():
            call.reads(operand)
        return self

    def structure(self) -> tuple[Values, Values]:
        """Offsets and indices, from 0. A COO matrix gives those of CSR."""
        majors, minors = self.shape[::-1] if self.format is Format.CSC else self.shape
        if not self.nnz:
            return np.zeros(majors + 1, self.minor.dtype), np.zeros(0, self.minor.dtype)
        if self.format is Format.COO:
            offsets = offsets_of_sorted(self.major, self.base, majors)
        else:
            offsets = checked_offsets(self.major, self.base, self.nnz)
        return offsets, checked_indices(self.minor, self.base, minors, offsets[-1])

    def coordinates(self) -> tuple[Values, Values]:
        """Each element's row and column, from 0. A COO matrix may be in any order."""
        if self.format is Format.COO:
            rows, columns = self.shape
            return checked_indices(self.major, self.base, rows), checked_indices(self.minor, self.base, columns)
        offsets, indices = self.structure()
        return (indices, expand(offsets)) if self.format is Format.CSC else (expand(offsets), indices)

    def load(self, dtype: Any = None) -> Any:
        """As SciPy's array, which may share the values."""
        offsets, indices = self.structure()
        values = self.values.load()[: len(indices)]
        kind = getattr(scipy("sparse"), "csc_array" if self.format is Format.CSC else "csr_array")
        return kind((values, indices, offsets), self.shape, dtype)


def offsets_of_sorted(rows: Operand, base: int, count: int) -> Values:
    values = checked_indices(rows, base, count)
    if (values[1:] < values[:-1]).any():
        raise bad_indices(f"{rows.name} must be sorted: use cusparseXcoosortByRow")
    return compress(values, count)


def csr_matrix(
    name: str, shape: tuple[int, int], nnz: int, arrays: tuple[int, int, int], dtype: Any, base: int
) -> SparseMatrix:
    """Of the functions that take the offsets, indices and values themselves."""
    if min(*shape, nnz) < 0:
        raise rt.invalid_value(f"{name} cannot have {shape[0]} rows, {shape[1]} columns and {nnz} elements")
    offsets = vector(f"{name}'s offsets", arrays[0], np.int32, shape[0] + 1)
    indices, values = (
        vector(f"{name}'s indices", arrays[1], np.int32, nnz),
        vector(f"{name}'s values", arrays[2], dtype, nnz),
    )
    return SparseMatrix(Format.CSR, shape, offsets, indices, values, base)
