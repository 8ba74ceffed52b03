"""cuBLAS as a math library: its statuses and its handle. csrc/cublas/ has what the build needs."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._math import LibraryHandle, MathLibrary
from fakecuda._runtime import Code

STATUSES = {
    Code.INVALID_VALUE: "CUBLAS_STATUS_INVALID_VALUE",
    Code.NOT_SUPPORTED: "CUBLAS_STATUS_NOT_SUPPORTED",
    Code.OUT_OF_MEMORY: "CUBLAS_STATUS_ALLOC_FAILED",
    Code.STREAM_CAPTURE_UNSUPPORTED: "CUBLAS_STATUS_INTERNAL_ERROR",
    Code.UNKNOWN: "CUBLAS_STATUS_EXECUTION_FAILED",
    **dict.fromkeys((Code.NOT_INITIALIZED, Code.NO_DEVICE), "CUBLAS_STATUS_NOT_INITIALIZED"),
}
library = MathLibrary("fakecuda.cublas", STATUSES)
api, forms, types = library.api, library.forms, library.types
Status = types.cublasStatus_t


class Handle(LibraryHandle):
    noun = "a cuBLAS handle"
    stale_code = Code.NOT_INITIALIZED
    math_mode = 0
    # These only choose among a GPU's kernels.
    atomics_mode = sm_count_target = emulation_strategy = 0


def find_handle(handle: int) -> Handle:
    return rt.by_handle(Handle, handle)
