"""With `--check` or `--profile`, `fakecuda run` stays to report for all the program's processes, however they end."""

from __future__ import annotations

import ctypes
import os
import signal
from collections.abc import Callable

from fakecuda._native.processes import die_of
from fakecuda._settings import settings

_PASSED_ON = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2}
_PR_SET_PDEATHSIG = 1


def supervise() -> int | None:
    """Fork. Returns None in the child, which is to become the program, and the run's exit status in the parent."""
    if not (closers := _open_outputs()):
        return None
    awaited = {signal.SIGCHLD, *_PASSED_ON}
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    child = os.fork()
    if not child:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return None
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        received = signal.sigwaitinfo(awaited)
        if received.si_signo in _PASSED_ON and received.si_pid:  # the terminal's own reach the child too
            os.kill(child, received.si_signo)
    failures, status = [close() for close in closers], os.waitstatus_to_exitcode(ended[1])
    if status < 0:
        die_of(-status)
    return status or int(any(failures))


def _open_outputs() -> list[Callable[[], bool]]:
    """What finishes each of them, and says whether the run has failed."""
    closers: list[Callable[[], bool]] = []
    if settings.check:
        from fakecuda._checker.reporting.journal import Journal
        from fakecuda._checker.reporting.suppressions import read_rules

        read_rules(settings.suppressions)
        closers.append(Journal(settings.report, afresh=True).close)
    if settings.profile:
        from fakecuda._profiler.whole_run import RunProfile

        closers.append(RunProfile(settings.profile, afresh=True).close)
    return closers
