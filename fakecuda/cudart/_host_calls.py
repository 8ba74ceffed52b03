"""A program's C functions, as the runtime's host functions."""

from __future__ import annotations

from collections.abc import Callable

from fakecuda import _runtime as rt
from fakecuda._runtime.errors import invalid_value
from fakecuda.cudart._types import HOST_FUNCTION, STREAM_CALLBACK


def _check_not_null(function: int) -> None:
    if not function:
        raise invalid_value("the function is null")


def bound_call(function: int, argument: int) -> Callable[[], object]:
    """Of a cudaHostFn_t."""
    _check_not_null(function)
    return lambda: HOST_FUNCTION(function)(argument)


class HostCall(rt.HostFunction):
    def __init__(self, function: int, argument: int) -> None:
        super().__init__(bound_call(function, argument))
        self.function = function
        self.argument = argument


def stream_callback(function: int, handle: int, argument: int, context: rt.Context) -> rt.Work:
    """Unlike a host function it also runs after a fault, and is told of it."""
    _check_not_null(function)

    def call() -> None:
        STREAM_CALLBACK(function)(handle, context.fault.code if context.fault else 0, argument)

    return rt.HostFunction(call, always_runs=True)
