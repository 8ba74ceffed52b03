"""The last error, and the names and texts of all of them."""

from __future__ import annotations

from typing import Any

from fakecuda._runtime import observers
from fakecuda.cudart._error_texts import ERROR_TEXTS
from fakecuda.cudart._errors import SUCCESS, Status, last_error
from fakecuda.cudart._library import api

_UNKNOWN = "unrecognized error code"


def _read() -> Any:
    for observer in observers:
        observer.last_error_read()
    return last_error.status


@api
def cudaPeekAtLastError() -> Any:
    return _read()


@api
def cudaGetLastError() -> Any:
    status, last_error.status = _read(), SUCCESS
    return status


@api
def cudaGetErrorName(error: Any) -> bytes:
    return (error.name if isinstance(error, Status) else _UNKNOWN).encode()


@api
def cudaGetErrorString(error: int) -> bytes:
    return (ERROR_TEXTS[error] if isinstance(error, Status) else _UNKNOWN).encode()
