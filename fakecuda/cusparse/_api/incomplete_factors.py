"""ILU(0) and IC(0), which SciPy lacks. The loops use NumPy's scalars, for their precision and their infinities."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math import Values
from fakecuda._math.descriptors import Descriptor
from fakecuda._math.sparse import SparseMatrix, bad_indices, base_of_general, csr_matrix
from fakecuda._runtime.errors import member
from fakecuda.cusparse._library import SparseCall, Status, buffer_queries, forms, require, serves, types

_Rows = list[dict[int, Any]]  # each from a column to its value, in the order of the columns
_Boost = Callable[[Any], Any]


class Factorization(Descriptor):
    noun = "a csrilu02Info_t or a csric02Info_t"
    is_analysed = False
    zero_pivot = -1  # with the index base; actions set it
    boost: tuple[int, ...] = ()  # the addresses of the tolerance and the value, which are read at each use


@forms("cusparseCreateCsrilu02Info", "cusparseCreateCsric02Info")
def create() -> int:
    return Factorization().register()


@forms("cusparseDestroyCsrilu02Info", "cusparseDestroyCsric02Info")
def destroy(info: int) -> None:
    Factorization.destroy(info)


def _matrix(call: SparseCall) -> SparseMatrix:
    given = call.given
    base, arrays = base_of_general(given.descrA), (given.csrRowPtr, given.csrColInd, given.csrVal)
    require(min(given.m, given.nnz) > 0, "m and nnz must be positive")
    member(types.cusparseSolvePolicy_t, getattr(given, "policy", 0))
    return csr_matrix("A", (given.m, given.m), given.nnz, arrays, given.dtype, base)


def _sorted_coordinates(a: SparseMatrix) -> tuple[Values, Values]:
    rows, columns = a.coordinates()
    if ((np.diff(rows) == 0) & (np.diff(columns) <= 0)).any():
        raise bad_indices("the indices of each row of A must be sorted and distinct: use cusparseXcsrsort")
    return rows, columns


@serves("{X}csrilu02_analysis", "{X}csric02_analysis")
def analyse(call: SparseCall) -> None:
    state, a = rt.by_handle(Factorization, call.given.info), _matrix(call).read_by(call, values=False)
    call.buffer()

    def find_missing_diagonal() -> None:
        rows, columns = _sorted_coordinates(a)
        missing = np.setdiff1d(np.arange(a.shape[0]), rows[rows == columns])
        state.zero_pivot = int(missing[0]) + a.base if missing.size else -1

    call.submit(find_missing_diagonal)
    state.is_analysed = True


def _lu(rows: _Rows, zero: Any, boost: _Boost) -> list[int]:
    """Returns the rows whose pivot is zero."""
    for index, row in enumerate(rows):
        for earlier in (column for column in row if column < index):
            scale = row[earlier] = row[earlier] / rows[earlier].get(earlier, zero)
            for column, value in rows[earlier].items():
                if column > earlier and column in row:
                    row[column] -= scale * value
        if index in row:
            row[index] = boost(row[index])
    return [index for index, row in enumerate(rows) if not row.get(index)]


def _cholesky(rows: _Rows, zero: Any, boost: _Boost) -> list[int]:
    """Returns the rows whose pivot is not positive. A GPU goes on with the root of its magnitude."""
    failed = []
    for index, row in enumerate(rows):
        for column in (column for column in row if column <= index):
            other = rows[column]
            rest = row[column] - sum(row[k] * other[k].conjugate() for k in other if k < column and k in row)
            row[column] = np.sqrt(abs(rest.real)) if column == index else rest / other.get(column, zero)
        if index not in row or not rest.real > 0:
            failed.append(index)
    return failed


def factor(method: Callable[[_Rows, Any, _Boost], list[int]], call: SparseCall) -> None:
    state, a = rt.by_handle(Factorization, call.given.info), _matrix(call).read_by(call)
    require(state.is_analysed, "the analysis must come first")
    call.writes(a.values)
    call.buffer()
    boost = list(map(call.scalar, ("tol", "boost_val"), state.boost, (np.float64, a.values.dtype)))

    def compute() -> None:
        rows: _Rows = [{} for _ in range(a.shape[0])]
        for row, column, value in zip(
            *(each.tolist() for each in _sorted_coordinates(a)), a.values.view(), strict=False
        ):
            rows[row][column] = value
        least, boosted = [scalar() for scalar in boost] or (-1, 0)
        failed = method(rows, a.values.dtype.type(0), lambda pivot: boosted if abs(pivot) <= least else pivot)
        values = [value for row in rows for value in row.values()]
        a.values.view()[: len(values)] = values
        state.zero_pivot = failed[0] + a.base if failed else -1

    call.submit(compute)


for _name, _method in ("csrilu02", _lu), ("csric02", _cholesky):
    buffer_queries(f"{{X}}{_name}_bufferSize", f"{{X}}{_name}_bufferSizeExt", check=_matrix)
    serves(f"{{X}}{_name}")(functools.partial(factor, _method))


@serves("{X}csrilu02_numericBoost")
def set_boost(call: SparseCall) -> None:
    given = call.given
    rt.by_handle(Factorization, given.info).boost = (given.tol, given.boost_val) if given.enable_boost else ()


@serves("Xcsrilu02_zeroPivot", "Xcsric02_zeroPivot")
def zero_pivot(call: SparseCall) -> Any:
    state, position = (
        rt.by_handle(Factorization, call.given.info),
        call.result("position", call.given.position, np.int32),
    )
    call.submit(lambda: position.store(state.zero_pivot), wait=True)
    return Status.CUSPARSE_STATUS_ZERO_PIVOT if state.zero_pivot >= 0 else None
