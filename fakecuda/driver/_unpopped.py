"""PyCUDA aborts the process when a thread ends with a context on its stack, and so do we."""

from __future__ import annotations

import ctypes
import os
import sys
import threading
from typing import Any

from fakecuda._runtime.state import state

_MESSAGE = (
    "fakecuda: a thread has ended with a context still on its stack, for which PyCUDA aborts the process too.\n"
    "  Match each make_context() and push() with a Context.pop() in the same thread.\n"
)


class _ThreadEnd:
    """Collected with its thread's state: for the main thread, after the exit handlers and every module's objects."""

    def __init__(self) -> None:
        self._stack, self._thread = state.thread.pushed_by_pycuda, threading.get_ident()
        self._message = _MESSAGE.encode()

    def __del__(
        self,
        # Bound early, since the modules' globals are gone by then.
        get_ident: Any = threading.get_ident,
        is_finalizing: Any = sys.is_finalizing,
        write: Any = os.write,
        abort: Any = os.abort,
    ) -> None:
        # Another thread clears the state of a daemon thread at exit, and of the parent's threads after a fork.
        if get_ident() != self._thread or not [context for context in self._stack if not context.destroyed]:
            return
        try:
            if not is_finalizing():
                state.shut_down()  # the checker's and the profiler's reports
            write(2, self._message)
        finally:
            abort()


_per_thread = threading.local()
# Otherwise it would go with this module, before the `__del__` of a user's object has had its chance to pop.
ctypes.pythonapi.Py_IncRef(ctypes.py_object(_per_thread))


def abort_if_left_pushed() -> None:
    """Look at the calling thread's stack when the thread ends."""
    if not hasattr(_per_thread, "end"):
        _per_thread.end = _ThreadEnd()
