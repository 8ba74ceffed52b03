"""cuFFT as a math library. csrc/cufft/ has what the build needs."""

from __future__ import annotations

from fakecuda._math import MathLibrary
from fakecuda._runtime import Code

STATUSES = {
    Code.INVALID_VALUE: "CUFFT_INVALID_VALUE",
    Code.INVALID_DEVICE: "CUFFT_INVALID_DEVICE",
    Code.NOT_SUPPORTED: "CUFFT_NOT_SUPPORTED",
    Code.UNKNOWN: "CUFFT_EXEC_FAILED",
    **dict.fromkeys((Code.NOT_INITIALIZED, Code.DEINITIALIZED, Code.NO_DEVICE), "CUFFT_SETUP_FAILED"),
}
library = MathLibrary("fakecuda.cufft", STATUSES)
api, types = library.api, library.types
Status = types.cufftResult
