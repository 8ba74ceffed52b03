"""cuBLASLt as a math library. csrc/cublaslt/ has what the build needs."""

from __future__ import annotations

from fakecuda._math import LibraryHandle, MathLibrary
from fakecuda._runtime import Code
from fakecuda.cublas._library import STATUSES

library = MathLibrary("fakecuda.cublas.lt", STATUSES)
api, forms, types = library.api, library.forms, library.types


class LightHandle(LibraryHandle):
    noun = "a cuBLASLt handle"
    stale_code = Code.NOT_INITIALIZED
