"""A program's C functions, as the runtime's host functions."""

from __future__ import annotations

import ctypes
from collections.abc import Callable

from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.errors import invalid_value
from fakecuda._runtime.streams.host_functions import HostFunction
from fakecuda._runtime.streams.work import Work

_HOST_FUNCTION = ctypes.CFUNCTYPE(None, ctypes.c_uint64)
_STREAM_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_int, ctypes.c_uint64)


def _check_not_null(function: int) -> None:
    if not function:
        raise invalid_value("the function is null")


def bound_call(function: int, argument: int) -> Callable[[], object]:
    """Of a `void (*)(void *)`."""
    _check_not_null(function)
    return lambda: _HOST_FUNCTION(function)(argument)


class HostCall(HostFunction):
    def __init__(self, function: int, argument: int) -> None:
        super().__init__(bound_call(function, argument))
        self.function = function
        self.argument = argument


def stream_callback(function: int, handle: int, argument: int, context: Context) -> Work:
    """Unlike a host function it also runs after a fault, and is told of it."""
    _check_not_null(function)

    def call() -> None:
        _STREAM_CALLBACK(function)(handle, context.fault.code if context.fault else 0, argument)

    return HostFunction(call, always_runs=True)
