"""What libcudart calls (csrc/cudart/bridge.c). Each function returns an integer."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import functools
import io
import sys
from typing import Any

from fakecuda import _runtime
from fakecuda._compile.locations import callers
from fakecuda._runtime import output
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.state import scheduler
from fakecuda.cudart import _images
from fakecuda.cudart._abi.c_calls import CFunction
from fakecuda.cudart._errors import Status, last_error, note_failure
from fakecuda.cudart._handles import caller

_function = functools.cache(CFunction)
_has_finished = False


def connect(find_symbol: int, is_embedded: bool) -> int:
    _images.add_library(find_symbol)
    _runtime.expect_native_callers()
    if is_embedded:
        callers.look_for_native_callers()
        sys.stdout, sys.stderr = _CStream("stdout"), _CStream("stderr")
    return 0


def call(name: str, frame_address: int, per_thread: bool) -> int:
    """Returns a status only if the function was not called."""
    if _has_finished and not _function(name).result:
        detail = "the program is exiting, and the runtime ends before globals that are older than the first call"
        return int(note_failure(name, CudaError(Code.DEINITIALIZED, detail)).code)
    caller.has_own_default_stream = per_thread
    try:
        _function(name)(frame_address)
    except BaseException:
        last_error.status = Status.cudaErrorUnknown  # what the call returns, which a <<<...>>> launch throws away
        raise
    finally:
        caller.has_own_default_stream = False
    return 0


def finish() -> int:
    """The program is exiting: end its queued work, and write the checker's and the profiler's reports."""
    global _has_finished
    _has_finished = True
    scheduler.stop()
    with contextlib.redirect_stdout(io.StringIO()) as unseen:
        output.flush()
    if text := unseen.getvalue().rstrip("\n"):
        output.report(f"the program exited without synchronising, so a GPU can lose this printf output:\n{text}")
    atexit._run_exitfuncs()
    return 0


class _CStream(io.TextIOBase):
    """Writes through C's stdio, so that device output takes its place among the program's own."""

    encoding = "utf-8"

    def __init__(self, name: str) -> None:
        self._libc: Any = ctypes.CDLL(None)
        self._file = ctypes.c_void_p.in_dll(self._libc, name)

    def write(self, text: str) -> int:
        data = text.encode(errors="surrogateescape")
        self._libc.fwrite(data, ctypes.c_size_t(1), ctypes.c_size_t(len(data)), self._file)
        return len(text)

    def flush(self) -> None:
        self._libc.fflush(self._file)

    def fileno(self) -> int:
        return int(self._libc.fileno(self._file))

    def isatty(self) -> bool:
        return bool(self._libc.isatty(self.fileno()))
