"""Ties the runtime's state to the events of its process: an exit, a fork, new settings, a notebook's cells."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Callable

from fakecuda._runtime.state import scheduler, state
from fakecuda._settings import before_change


def follow_notebook_cells() -> None:
    """What a cell's kernels print would otherwise appear under a later cell, or never."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell is not None:
        shell.events.register("post_execute", state.run_queued_work)  # it ignores a repeat


def at_exit(report: Callable[[], None]) -> None:
    """Call `report` once, after the queued work, when this process ends."""
    state.exit_reports.append(report)
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing and multiprocessing.parent_process():
        _report_as_worker()


def _report_as_worker() -> None:
    """A forked worker skips atexit, and leaving a pool's `with` block terminates the workers of any kind."""
    import signal
    import threading
    from multiprocessing.util import Finalize

    def on_termination(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_IGN)
        state.write_exit_reports()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    def finish() -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        state.shut_down()

    Finalize(None, finish, exitpriority=0)
    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, on_termination)


atexit.register(state.shut_down)
os.register_at_fork(after_in_child=state.forget_the_parent)
before_change.append(lambda: scheduler.settle(scheduler.tails()))  # work runs by the settings that it was given under
