"""Status codes, and each thread's last error."""

from __future__ import annotations

import threading
from typing import Any

from fakecuda._runtime.revision import revise
from fakecuda.cudart._types import types

Status: Any = types.cudaError_t
SUCCESS = Status.cudaSuccess


class _LastError(threading.local):
    status: Any = SUCCESS


last_error = _LastError()


def set_last_error(status: Any) -> None:
    last_error.status = status
    revise()
