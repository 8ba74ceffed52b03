"""Ends a command, and all that it started, on a signal."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator
from typing import IO, NoReturn

_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


class _Stopped(BaseException):
    pass


def die_of(number: int) -> NoReturn:
    """So that a shell or make knows why this process ended."""
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {number})
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process does not get its own signals


def _stop(number: int, frame: object) -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOPPING)
    raise _Stopped(number)


@contextlib.contextmanager
def cleaning_up_on_signals() -> Iterator[None]:
    """A signal that would end the process first unwinds the outermost such block."""
    heeded = [number for number in _STOPPING if signal.getsignal(number) not in (signal.SIG_IGN, _stop)]
    handlers = {number: signal.signal(number, _stop) for number in heeded}
    try:
        yield
    except _Stopped as stopped:
        if stopped.args[0] in heeded:
            die_of(stopped.args[0])
        raise
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def run_as_group(
    command: list[str], environment: dict[str, str], is_quiet: bool, stdin: bytes | None, stdout: IO[bytes] | None
) -> tuple[int, bytes]:
    """Its status, and its stderr, with its stdout too if `is_quiet`.

    It has a session of its own, since nvcc waits for its current step whatever signal it gets.
    """
    with subprocess.Popen(
        command,
        env=environment,
        stdin=None if stdin is None else subprocess.PIPE,
        stdout=subprocess.PIPE if is_quiet else stdout,
        stderr=subprocess.STDOUT if is_quiet else subprocess.PIPE,
        close_fds=False,  # make's job server
        start_new_session=True,
    ) as process:
        try:
            printed, errors = process.communicate(stdin)
            return process.returncode, printed or errors or b""
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
