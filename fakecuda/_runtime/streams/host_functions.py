"""A program's own functions, as work in a stream."""

from __future__ import annotations

import threading
from collections.abc import Callable

from fakecuda._runtime import output
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.memory.host_access import become_host_thread
from fakecuda._runtime.revision import revise
from fakecuda._runtime.state import this_thread
from fakecuda._runtime.streams.work import Progress, Work


def call_host_function(function: Callable[[], object]) -> None:
    output.flush()  # one of the moments at which a GPU shows what its kernels have printed
    was_inside, this_thread.is_in_host_function = this_thread.is_in_host_function, True
    revise()
    try:
        function()
    finally:
        this_thread.is_in_host_function = was_inside


def refuse_in_host_function() -> None:
    if this_thread.is_in_host_function:
        raise CudaError(Code.NOT_PERMITTED, "a host function or a stream callback cannot call CUDA")


class HostFunction(Work):
    """The user's own code. It has a thread of its own, as in CUDA, since it may wait for the one that submitted it."""

    name = "host function"
    is_kernel = False
    is_host_function = True
    _thread: threading.Thread | None = None
    _failure: BaseException | None = None

    def __init__(self, function: Callable[[], object], always_runs: bool = False) -> None:
        self._function = function
        self.always_runs = always_runs

    def run(self, seconds: float) -> Progress:
        if self._thread is None:
            self._thread = threading.Thread(target=self._call, name="fakecuda host function", daemon=True)
            self._thread.start()
        self._thread.join(seconds)
        if self._thread.is_alive():
            return Progress.WAITING
        if self._failure is not None:
            raise CudaError(Code.LAUNCH_FAILED, f"a host function raised {self._failure!r}")
        return Progress.DONE

    def runs_on(self, thread: int) -> bool:
        return super().runs_on(thread) or (self._thread is not None and self._thread.ident == thread)

    def _call(self) -> None:
        become_host_thread()
        try:
            call_host_function(self._function)
        except BaseException as failure:
            self._failure = failure
