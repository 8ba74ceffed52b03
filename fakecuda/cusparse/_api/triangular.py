"""SpSV and SpSM. As on a GPU, the analysis copies the matrix, so later changes need `updateMatrix`."""

from __future__ import annotations

from typing import Any

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math import Failure, Operand, Values, scipy
from fakecuda._math.descriptors import Descriptor
from fakecuda._math.sparse import Format
from fakecuda._runtime.errors import member
from fakecuda.cusparse._descriptors import STANDARD_TYPES, Operation, Sparse, dense_operands, require_product
from fakecuda.cusparse._library import SparseCall, Status, buffer_queries, forms, not_on_a_gpu, require, serves, types

_TYPES = {(each,) * 4 for each in STANDARD_TYPES}


class _Triangle:
    """What an analysis has copied. Only actions change it."""

    def __init__(self, matrix: Sparse, operation: Operation, buffer: Operand) -> None:
        self.matrix, self.operation, self.buffer = matrix.operand("matA"), operation, buffer
        self._is_lower, self._is_unit = not matrix.fill_mode, matrix.diagonal_type == 1

    def analyse(self) -> None:
        self._rows, self._columns = self.matrix.coordinates()
        self.set_values(self.matrix.values.view())

    def set_values(self, values: Values) -> None:
        rows, columns, values = self._rows, self._columns, values[: len(self._rows)]
        inside = rows > columns if self._is_lower else rows < columns
        self._strict = scipy("sparse").csr_array((values[inside], (rows[inside], columns[inside])), self.matrix.shape)
        diagonal = np.ones(self.matrix.shape[0], values.dtype)  # also where the matrix has none
        diagonal[rows[rows == columns]] = values[rows == columns]
        self.set_diagonal(diagonal)

    def set_diagonal(self, diagonal: Values) -> None:
        """SciPy refuses a zero on the diagonal, where a GPU divides by it. So the rows are scaled here."""
        sparse = scipy("sparse")
        self._diagonal = self.operation(np.ones_like(diagonal) if self._is_unit else diagonal.copy())
        scaled = self.operation(self._strict).tocsr(copy=True)
        scaled.data /= np.repeat(self._diagonal, np.diff(scaled.indptr))
        unit = (scaled + sparse.identity(len(diagonal), diagonal.dtype, "csr")).tocsc()
        self._unit = sparse.csc_array(
            (unit.data, unit.indices.astype(np.int32), unit.indptr.astype(np.int32)), unit.shape
        )

    def solve(self, b: Values) -> Any:
        is_lower = self._is_lower != self.operation.transposes
        return scipy("sparse.linalg").spsolve_triangular(
            self._unit, b / self._diagonal[:, None], is_lower, unit_diagonal=True
        )


class Analysis(Descriptor):
    noun = "a descriptor of SpSV or SpSM"
    triangle: _Triangle | None = None


class _System:
    """The checks that every stage makes."""

    def __init__(self, call: SparseCall) -> None:
        given = call.given
        self.analysis, self.a = rt.by_handle(Analysis, given.descr), rt.by_handle(Sparse, given.matA)
        b, c = dense_operands(call)
        self.dtype = call.compute_type(_TYPES, self.a.value_type, b.value_type, c.value_type)
        if self.a.format is Format.CSC or getattr(given, "opB", 0) == 2:
            raise not_on_a_gpu("a triangular solve in the CSC format, or with a conjugated right side")
        self.op_a, self.op_b = Operation(call, "opA", self.dtype), Operation(call, "opB", self.dtype)
        require(given.alg == 0, f"there is no algorithm {given.alg}")
        require(self.a.rows == self.a.columns, "matA must be square")
        self.b, self.c = b.operand("the right side"), c.operand("the solution")
        require_product((self.a.rows, self.a.rows), self.c.shape, self.op_b.shape(self.b.shape))


def _analysed(call: SparseCall) -> _Triangle:
    triangle = rt.by_handle(Analysis, call.given.descr).triangle
    if triangle is None:
        raise Failure(Status.CUSPARSE_STATUS_NOT_INITIALIZED, "the descriptor has had no analysis")
    call.reads(triangle.buffer)  # where a GPU has its copy, so it must still be there
    return triangle


@forms("cusparseSpSV_createDescr", "cusparseSpSM_createDescr")
def create() -> int:
    return Analysis().register()


@forms("cusparseSpSV_destroyDescr", "cusparseSpSM_destroyDescr")
def destroy(descr: int) -> None:
    Analysis.destroy(descr)


buffer_queries("SpSV_bufferSize", "SpSM_bufferSize", check=_System)


@serves("SpSV_analysis", "SpSM_analysis")
def analyse(call: SparseCall) -> None:
    system = _System(call)
    triangle = _Triangle(system.a, system.op_a, call.buffer())
    triangle.matrix.read_by(call)
    call.submit(triangle.analyse)
    system.analysis.triangle = triangle


@serves("SpSV_solve", "SpSM_solve")
def solve(call: SparseCall) -> None:
    system, triangle = _System(call), _analysed(call)
    analysed = triangle.matrix.shape[0], triangle.matrix.values.dtype, vars(triangle.operation)
    require((system.a.rows, system.dtype, vars(system.op_a)) == analysed, "matA and opA must be those of the analysis")
    scipy("sparse.linalg")
    alpha, b, c = call.factor("alpha", system.dtype), call.reads(system.b), call.writes(system.c)
    if 0 not in c.shape:
        call.submit(lambda: c.store(triangle.solve(alpha() * system.op_b(b.view()))))


@serves("SpSV_updateMatrix", "SpSM_updateMatrix")
def update(call: SparseCall) -> None:
    triangle, is_diagonal = _analysed(call), member(types.cusparseSpSVUpdate_t, call.given.updatePart)
    count = triangle.matrix.shape[0] if is_diagonal else triangle.matrix.nnz
    values = call.reads(triangle.matrix.values._replace(name="newValues", address=call.given.newValues, shape=(count,)))
    call.writes(triangle.buffer)
    call.submit(lambda: (triangle.set_diagonal if is_diagonal else triangle.set_values)(values.view()))
