"""cuSOLVER as a math library: its statuses and its handles. csrc/cusolver/ has what the build needs."""

from __future__ import annotations

from fakecuda._math import LibraryHandle, MathLibrary
from fakecuda._runtime import Code

STATUSES = {
    Code.INVALID_VALUE: "CUSOLVER_STATUS_INVALID_VALUE",
    Code.NOT_SUPPORTED: "CUSOLVER_STATUS_NOT_SUPPORTED",
    Code.OUT_OF_MEMORY: "CUSOLVER_STATUS_ALLOC_FAILED",
    Code.STREAM_CAPTURE_UNSUPPORTED: "CUSOLVER_STATUS_INTERNAL_ERROR",
    Code.UNKNOWN: "CUSOLVER_STATUS_EXECUTION_FAILED",
    **dict.fromkeys((Code.NOT_INITIALIZED, Code.DEINITIALIZED, Code.NO_DEVICE), "CUSOLVER_STATUS_NOT_INITIALIZED"),
}
library = MathLibrary("fakecuda.cusolver", STATUSES)
api, forms, types = library.api, library.forms, library.types
Status = types.cusolverStatus_t


class DenseHandle(LibraryHandle):
    noun = "a cusolverDn handle"
    stale_code = Code.NOT_INITIALIZED
    # These permit a GPU to be less repeatable or less exact, so they change nothing here.
    deterministic_mode = math_mode = 1
    emulation_strategy = 0


class SparseHandle(LibraryHandle):
    noun = "a cusolverSp handle"
    stale_code = Code.NOT_INITIALIZED
