"""What the bridge calls (csrc/bridge/bridge.c)."""

from __future__ import annotations

import contextlib
import ctypes
import io
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from fakecuda._abi.c_calls import CFunction
from fakecuda._abi.library import libraries
from fakecuda._compile.locations import callers
from fakecuda._runtime import output
from fakecuda._runtime.revision import revise
from fakecuda._runtime.state import scheduler, state


def connect(is_embedded: bool) -> None:
    scheduler.has_native_callers = True
    if is_embedded:
        callers.look_for_native_callers()
        sys.stdout, sys.stderr = _CStream("stdout"), _CStream("stderr")


def bind(package: str, name: str, per_thread: bool, attachment: int) -> Callable[[int], None]:
    """What an entry point calls from now on, with the address of its frame."""
    import_module(package)
    library = libraries[package]
    if library.attach:
        library.attach(attachment)
    return CFunction(library, name, bool(per_thread)).run


def finish() -> None:
    """The program is exiting: end its queued work, and write the checker's and the profiler's reports."""
    CFunction.program_is_exiting = True
    revise()
    scheduler.stop()
    with contextlib.redirect_stdout(io.StringIO()) as unseen:
        output.flush()
    if text := unseen.getvalue().rstrip("\n"):
        output.report(f"the program exited without synchronising, so a GPU can lose this printf output:\n{text}")
    # The interpreter is never finalised, so what our modules have given to atexit must be done here.
    state.shut_down()
    if workers := sys.modules.get("fakecuda._compile.compilers.workers"):
        workers.stop_all()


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
