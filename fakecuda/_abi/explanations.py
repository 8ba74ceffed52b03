"""The causes of failures, for which a status has no room."""

from __future__ import annotations

from fakecuda._compile.images.symbols import with_readable_names
from fakecuda._runtime import Code, CudaError, output
from fakecuda._runtime.state import state

_explained: set[object] = set()


def explain(function: str, status: str, failure: CudaError) -> None:
    """On stderr, unless it is a repeat. The program's log callbacks get every one."""
    for callback in list(state.log_callbacks.values()) if failure.detail else ():
        callback(f"fakecuda: {function}: {with_readable_names(failure.detail)}".encode(errors="replace"))
    if failure.detail and (occasion := _occasion(function, failure)) not in _explained:
        _explained.add(occasion)
        output.report(f"{function}: {status}: {with_readable_names(failure.detail)}")


def _occasion(function: str, failure: CudaError) -> object:
    """What makes two failures the same news."""
    if any(context.error and context.error.detail == failure.detail for context in list(state.contexts)):
        return failure.detail  # a kernel's fault comes back from every later call
    if state.refusal is not None and state.refusal.detail == failure.detail:
        return failure.detail
    if failure.code is Code.NOT_SUPPORTED:
        return function, failure.detail
    return function, failure.code  # a loop may fail with new numbers each time
