"""cuBLAS as a math library: its statuses and its handle. csrc/cublas/ has what the build needs."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._math import LibraryHandle, MathLibrary
from fakecuda._math.library import BadArgument
from fakecuda._runtime import Code

STATUSES = {
    Code.INVALID_VALUE: "CUBLAS_STATUS_INVALID_VALUE",
    Code.NOT_SUPPORTED: "CUBLAS_STATUS_NOT_SUPPORTED",
    Code.OUT_OF_MEMORY: "CUBLAS_STATUS_ALLOC_FAILED",
    Code.STREAM_CAPTURE_UNSUPPORTED: "CUBLAS_STATUS_INTERNAL_ERROR",
    Code.UNKNOWN: "CUBLAS_STATUS_EXECUTION_FAILED",
    **dict.fromkeys((Code.NOT_INITIALIZED, Code.NO_DEVICE), "CUBLAS_STATUS_NOT_INITIALIZED"),
}
_DIMENSIONS = ("m", "n", "k", "kl", "ku")
_BLAS_ROUTINE = re.compile(r"cublas(?!Create|Destroy)([SDCZ][a-z2]+)(?:_64)?")


class _Blas(MathLibrary):
    """A routine that Fortran's BLAS has too also prints that library's line about a bad argument."""

    def _register(self, name: str, implementation: Callable[..., Any], /, *first: object, **keywords: object) -> None:
        super()._register(name, implementation, *first, **keywords)
        if not (routine := _BLAS_ROUTINE.fullmatch(name)):
            return
        serve, (_, parameters) = self.implementations[name], self.types.header.functions[name]

        @functools.wraps(serve)
        def serve_or_complain(*arguments: Any) -> Any:
            try:
                return serve(*arguments)
            except rt.CudaError as error:
                for number, ((parameter, *_), value) in enumerate(zip(parameters, arguments, strict=True)):
                    is_blamed = isinstance(error, BadArgument) and error.parameter == parameter
                    if is_blamed or (parameter in _DIMENSIONS and value < 0 and error.code is Code.INVALID_VALUE):
                        print(f" ** On entry to {routine[1].upper():6} parameter number {number} had an illegal value")
                        break
                raise

        self.implementations[name] = serve_or_complain


library = _Blas("fakecuda.cublas", STATUSES)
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
