"""Runs the compilers in worker processes, so that Ctrl-C stops them and their crashes are only errors.

A worker serves one compilation at a time and is kept for the next. One socket is its input and both its outputs.
A request is a size and a marshalled call. The worker writes `STARTED`, then whatever the compiler prints, then
`ANSWER`, a size and the marshalled result. It ends when the socket closes, or after some idle seconds. It stays in our
process group, so a terminal's Ctrl-C reaches it whichever thread waits for it.
"""

from __future__ import annotations

import atexit
import marshal
import os
import re
import signal
import socket
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from fakecuda._compile import text
from fakecuda._compile.compilers import worker_main
from fakecuda._compile.compilers.worker_main import ANSWER, SIZE_BYTES, STARTED
from fakecuda._compile.errors import CompileFailure

_SIGNAL_CHECK_SECONDS = 0.05  # a signal that another thread receives does not end the main thread's wait
_INTERRUPTED = 128 + signal.SIGINT

_Result = TypeVar("_Result")

_running: set[_Worker] = set()
_idle: defaultdict[str, list[_Worker]] = defaultdict(list)


def call(function: Callable[..., _Result], *arguments: Any, kind: str = "") -> tuple[_Result, bytes]:
    """The result of a function of `worker_main`, and what it printed. Calls of different kinds share no process."""
    request = marshal.dumps((function.__name__, arguments))
    while True:
        try:
            worker, is_new = _idle[kind].pop(), False
        except IndexError:
            worker, is_new = _Worker(), True
        try:
            printed, answer = worker.exchange(request)
        except BaseException:
            worker.stop()
            raise
        if answer is not None:
            _idle[kind].append(worker)
            result, error = answer
            if error:
                raise CompileFailure(f"error: the compiler could not run: {error}\n")
            return result, printed.removeprefix(STARTED)
        status = worker.stop()
        if is_new or printed.startswith(STARTED):  # otherwise it had ended while it was idle
            raise CompileFailure(_exit_message(status, printed.removeprefix(STARTED)))


class _Worker:
    def __init__(self) -> None:
        command = [sys.executable, "-I", "-S", worker_main.__file__]
        try:
            self._socket, theirs = socket.socketpair()
            with theirs:
                theirs.setblocking(True)
                streams = [(os.POSIX_SPAWN_DUP2, theirs.fileno(), stream) for stream in range(3)]
                self._pid = os.posix_spawn(command[0], command, os.environ, file_actions=streams, setsigmask=())
        except (OSError, ValueError) as error:
            raise CompileFailure(f"error: the compiler's process could not start: {error}\n") from None
        _running.add(self)

    def exchange(self, request: bytes) -> tuple[bytes, tuple[Any, str] | None]:
        """What it printed, and its answer unless it died."""
        received, mark, earlier_error = bytearray(), -1, getattr(sys, "last_value", None)
        with suppress(ConnectionError):
            self._socket.settimeout(None)
            self._socket.sendall(len(request).to_bytes(SIZE_BYTES, "little") + request, socket.MSG_NOSIGNAL)
            self._socket.settimeout(_SIGNAL_CHECK_SECONDS)
            while piece := self._receive(earlier_error):
                received += piece
                if mark < 0:
                    mark = received.find(ANSWER, max(len(received) - len(piece) - len(ANSWER), 0))
                start = mark + len(ANSWER) + SIZE_BYTES
                if mark >= 0 and len(received) >= start + int.from_bytes(
                    received[start - SIZE_BYTES : start], "little"
                ):
                    return bytes(received[:mark]), marshal.loads(received[start:])
        return bytes(received), None

    def _receive(self, earlier_error: object) -> bytes:
        while True:
            with suppress(TimeoutError):
                return self._socket.recv(1 << 18)
            # Ctrl-C has ended the main thread, and Python now waits for this one.
            error = getattr(sys, "last_value", None)
            if error is not earlier_error and isinstance(error, KeyboardInterrupt):
                raise CompileFailure(_exit_message(_INTERRUPTED, b""))

    def stop(self) -> int | None:
        """Its exit status, unless the program reaps its children itself."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self.forget()
        with suppress(ChildProcessError):
            return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return None

    def forget(self) -> None:
        _running.discard(self)
        self._socket.close()


def _exit_message(status: int | None, printed: bytes) -> str:
    if status in (_INTERRUPTED, -signal.SIGINT):
        return "error: the compilation was interrupted\n"
    how = signal.strsignal(-status) if status and status < 0 else f"status {status}"
    last_line = "".join(re.findall(r"(?m)^[^/\s]+ .*\n", text.decode(printed))[-1:])  # not the names of headers
    return f"error: the compiler crashed or ran out of memory ({how})\n{text.printable(last_line)}"


@atexit.register
def stop_all() -> None:
    _idle.clear()
    for worker in list(_running):
        worker.stop()


def _forget_the_parents() -> None:
    _idle.clear()
    for worker in list(_running):
        worker.forget()


os.register_at_fork(after_in_child=_forget_the_parents)
