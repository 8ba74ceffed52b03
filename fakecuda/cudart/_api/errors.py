"""The last error, and the names and texts of all of them."""

from __future__ import annotations

from typing import Any

from fakecuda.cudart._error_texts import ERROR_TEXTS
from fakecuda.cudart._errors import SUCCESS, Status, last_error
from fakecuda.cudart._library import api

_UNKNOWN = "unrecognized error code"


@api
def cudaPeekAtLastError() -> Any:
    return last_error.status


@api
def cudaGetLastError() -> Any:
    status, last_error.status = last_error.status, SUCCESS
    return status


@api
def cudaGetErrorName(error: Any) -> bytes:
    return (error.name if isinstance(error, Status) else _UNKNOWN).encode()


@api
def cudaGetErrorString(error: int) -> bytes:
    return (ERROR_TEXTS[error] if isinstance(error, Status) else _UNKNOWN).encode()
