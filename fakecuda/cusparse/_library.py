"""cuSPARSE as a math library: its statuses, its handle and its calls. csrc/cusparse/ has what the build needs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection
from typing import Any, TypeVar

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math import Call, DType, LibraryHandle, MathLibrary, Operand, Scalar, dtype_of, scipy, vector
from fakecuda._math.arguments import Arguments, by_name
from fakecuda._runtime import Code
from fakecuda._runtime.errors import member

STATUSES = {
    Code.INVALID_VALUE: "CUSPARSE_STATUS_INVALID_VALUE",
    Code.NOT_SUPPORTED: "CUSPARSE_STATUS_NOT_SUPPORTED",
    Code.OUT_OF_MEMORY: "CUSPARSE_STATUS_ALLOC_FAILED",
    Code.STREAM_CAPTURE_UNSUPPORTED: "CUSPARSE_STATUS_INTERNAL_ERROR",
    Code.UNKNOWN: "CUSPARSE_STATUS_EXECUTION_FAILED",
    **dict.fromkeys((Code.NOT_INITIALIZED, Code.DEINITIALIZED, Code.NO_DEVICE), "CUSPARSE_STATUS_NOT_INITIALIZED"),
}
library = MathLibrary("fakecuda.cusparse", STATUSES)
api, forms, types = library.api, library.forms, library.types
Status = types.cusparseStatus_t

# SciPy needs no work area, but a program must be seen to allocate one. A GPU's can be as small.
BUFFER_SIZE = 8
_JUNK = 0xFF
_Function = TypeVar("_Function", bound=Callable[..., Any])


class Handle(LibraryHandle):
    noun = "a cuSPARSE handle"
    stale_code = Code.INVALID_VALUE


def find_handle(handle: int) -> Handle:
    return rt.by_handle(Handle, handle)


def not_on_a_gpu(what: str) -> rt.CudaError:
    return rt.CudaError(Code.NOT_SUPPORTED, f"cuSPARSE does not support {what}, on a GPU either")


def require(holds: object, rule: str) -> None:
    if not holds:
        raise rt.invalid_value(rule)


class SparseCall(Call):
    def __init__(self, given: Arguments) -> None:
        super().__init__(find_handle(given.handle))
        self.given = given
        self.sparse = scipy("sparse")
        self._buffers: list[Operand] = []

    def factor(self, name: str, dtype: DType) -> Scalar:
        return self.scalar(name, getattr(self.given, name), dtype)

    def indices(self, name: str, count: int) -> Operand:
        return vector(name, getattr(self.given, name), np.int32, count)

    def buffer(self, is_needed: object = True) -> Operand:
        """Where a GPU asks for no work area, programs may give none."""
        name = "pBuffer" if hasattr(self.given, "pBuffer") else "externalBuffer"
        area = self.writes(vector(name, getattr(self.given, name), np.uint8, BUFFER_SIZE if is_needed else 0))
        self._buffers.append(area)
        return area

    def submit(self, action: Callable[[], object], wait: bool = False) -> None:
        def compute() -> None:
            for area in self._buffers:
                area.view().fill(_JUNK)
            action()

        super().submit(compute, wait)

    def compute_type(self, supported: Collection[tuple[int, ...]], *operands: int) -> DType:
        """`supported` has the operands' types, and then the type of the arithmetic."""
        combination = (*operands, self.given.computeType)
        if combination not in supported:
            names = (member(types.cudaDataType, each).name for each in combination)
            raise not_on_a_gpu(f"this combination of the operands' and the compute type: {', '.join(names)}")
        return dtype_of(self.given.computeType)


def serves(*names: str, outputs: Collection[str] = ()) -> Callable[[_Function], _Function]:
    """Makes it these functions, named without `cusparse`. It gets a `SparseCall`."""

    def register(function: _Function) -> _Function:
        for name in names:
            by_name(library, f"cusparse{name}", lambda given: function(SparseCall(given)), outputs)
        return function

    return register


def buffer_queries(*names: str, check: Callable[[SparseCall], object] = lambda call: None) -> None:
    """Serves the functions that give the size of a work area."""
    serves(*names, outputs=["bufferSize"])(functools.partial(_buffer_size, check))


def _buffer_size(check: Callable[[SparseCall], object], call: SparseCall) -> int:
    check(call)
    return BUFFER_SIZE
