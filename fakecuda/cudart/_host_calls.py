"""A program's own functions, as work in a stream."""

from __future__ import annotations

import threading
from collections.abc import Callable

from fakecuda import _runtime as rt
from fakecuda._runtime import output
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda.cudart._abi import types


class _Thread(threading.local):
    is_in_host_function = False


_thread = _Thread()


def is_in_host_function() -> bool:
    return _thread.is_in_host_function


def refuse_in_host_function() -> None:
    if _thread.is_in_host_function:
        raise CudaError(Code.NOT_PERMITTED, "a host function or a stream callback cannot call CUDA")


def _guarded(function: int, call: Callable[[], object]) -> Callable[[], None]:
    if not function:
        raise invalid_value("the function is null")

    def run() -> None:
        output.flush()  # one of the moments at which a GPU shows what its kernels have printed
        _thread.is_in_host_function = True
        try:
            call()
        finally:
            _thread.is_in_host_function = False

    return run


def guarded_call(function: int, argument: int) -> Callable[[], None]:
    """Of a cudaHostFn_t, which may not call CUDA."""
    return _guarded(function, lambda: types.HOST_FUNCTION(function)(argument))


class HostCall(rt.HostFunction):
    def __init__(self, function: int, argument: int) -> None:
        super().__init__(guarded_call(function, argument))
        self.function = function
        self.argument = argument


def stream_callback(function: int, handle: int, argument: int, context: rt.Context) -> rt.Work:
    """Unlike a host function it also runs after a fault, and is told of it."""

    def call() -> None:
        types.STREAM_CALLBACK(function)(handle, context.fault.code if context.fault else 0, argument)

    return rt.HostFunction(_guarded(function, call), always_runs=True)
