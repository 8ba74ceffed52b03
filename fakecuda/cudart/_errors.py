"""Status codes, each thread's last error, and the explanations that a code has no room for."""

from __future__ import annotations

import threading
from typing import Any

from fakecuda._compile.images.symbols import with_readable_names
from fakecuda._runtime import Code, CudaError, invalid_value, output
from fakecuda._runtime.state import state
from fakecuda._settings import SettingError
from fakecuda.cudart._abi import types

Status: Any = types.cudaError_t
SUCCESS = Status.cudaSuccess


FAILURES = (CudaError, SettingError)


def check_flags(flags: int, allowed: int) -> None:
    if flags & ~allowed:
        raise invalid_value(f"{flags:#x} is not a valid set of flags")


def check_member(value: int, enumeration: Any) -> None:
    if not isinstance(value, enumeration):
        raise invalid_value(f"{value} is not a {enumeration.__name__}")


class _LastError(threading.local):
    status: Any = SUCCESS


last_error = _LastError()
_explained: set[object] = set()


def note_failure(function: str, failure: CudaError | SettingError) -> CudaError:
    """Makes it the thread's last error, and explains it on stderr unless it is a repeat."""
    if isinstance(failure, SettingError):
        failure = CudaError(Code.NOT_INITIALIZED, str(failure))
    if failure.code is Code.NOT_READY:
        return failure
    status = last_error.status = Status(failure.code)
    if failure.detail and (occasion := _occasion(function, failure)) not in _explained:
        _explained.add(occasion)
        output.report(f"{function}: {status.name}: {with_readable_names(failure.detail)}")
    return failure


def _occasion(function: str, failure: CudaError) -> object:
    """What makes two failures the same news."""
    if any(context.error and context.error.detail == failure.detail for context in list(state.contexts)):
        return failure.detail  # a kernel's fault comes back from every later call
    if state.refusal is not None and state.refusal.detail == failure.detail:
        return failure.detail
    if failure.code is Code.NOT_SUPPORTED:
        return function, failure.detail
    return function, failure.code  # a loop may fail with new numbers each time
