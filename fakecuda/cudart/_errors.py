"""Status codes, and each thread's last error."""

from __future__ import annotations

import threading
from typing import Any

from fakecuda._runtime import invalid_value
from fakecuda.cudart._types import types

Status: Any = types.cudaError_t
SUCCESS = Status.cudaSuccess


def check_flags(flags: int, allowed: int) -> None:
    if flags & ~allowed:
        raise invalid_value(f"{flags:#x} is not a valid set of flags")


def check_member(value: int, enumeration: Any) -> None:
    if not isinstance(value, enumeration):
        raise invalid_value(f"{value} is not a {enumeration.__name__}")


class _LastError(threading.local):
    status: Any = SUCCESS


last_error = _LastError()


def set_last_error(status: Any) -> None:
    last_error.status = status
