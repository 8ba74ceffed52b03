"""cuRAND as a math library. csrc/curand/ has what the build needs."""

from __future__ import annotations

from fakecuda._math import MathLibrary
from fakecuda._runtime import Code

STATUSES = {
    Code.INVALID_VALUE: "CURAND_STATUS_LAUNCH_FAILURE",
    Code.NOT_SUPPORTED: "CURAND_STATUS_ARCH_MISMATCH",  # it has no status that is closer
    Code.UNKNOWN: "CURAND_STATUS_PREEXISTING_FAILURE",
    Code.INVALID_HANDLE: "CURAND_STATUS_LAUNCH_FAILURE",  # of a stream
    Code.NOT_INITIALIZED: "CURAND_STATUS_NOT_INITIALIZED",
    **dict.fromkeys((Code.OUT_OF_MEMORY, Code.STREAM_CAPTURE_UNSUPPORTED), "CURAND_STATUS_ALLOCATION_FAILED"),
    **dict.fromkeys((Code.DEINITIALIZED, Code.NO_DEVICE), "CURAND_STATUS_INITIALIZATION_FAILED"),
}
library = MathLibrary("fakecuda.curand", STATUSES)
api, types = library.api, library.types
Status, RngType, Ordering = types.curandStatus_t, types.curandRngType_t, types.curandOrdering_t
