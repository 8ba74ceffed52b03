"""What happens to the runtime when the process forks or exits."""

from __future__ import annotations

import atexit
import os
import sys
from collections.abc import Callable

from fakecuda._compile.images.symbols import with_readable_names
from fakecuda._runtime import output
from fakecuda._runtime.context.contexts import live_contexts, unreported_faults
from fakecuda._runtime.context.devices import driver
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.streams.scheduler import scheduler

_FORKED = (
    "CUDA was initialised before this process was forked, and a GPU cannot be used from such a child either: "
    "initialise it only in the children, or use multiprocessing's 'spawn' start method"
)

_reports: list[Callable[[], None]] = []


def shut_down() -> None:
    """Finish the queued work, and show what the program did not wait to see."""
    scheduler.stop()
    output.flush()
    while unreported_faults:
        fault = with_readable_names(str(unreported_faults.popitem()[1]))
        output.report(f"the program never waited for a kernel that failed: {fault}")
    _report()


def follow_notebook_cells() -> None:
    """What a cell's kernels print would otherwise appear under a later cell, or never."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell is not None:
        shell.events.register("post_execute", _end_cell)  # it ignores a repeat


def _end_cell() -> None:
    scheduler.settle(scheduler.tails())
    output.flush()


def _report() -> None:
    while _reports:
        _reports.pop()()


def at_exit(report: Callable[[], None]) -> None:
    """Call `report` once, after the queued work, when this process ends."""
    _reports.append(report)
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
        _report()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    def finish() -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        shut_down()

    Finalize(None, finish, exitpriority=0)
    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, on_termination)


def _forget_the_parent() -> None:
    scheduler.reset()
    output.discard()
    _reports.clear()
    unreported_faults.clear()
    if driver.initialized:
        driver.initialized, driver.refusal = False, CudaError(Code.NOT_INITIALIZED, _FORKED)
        for context in live_contexts:
            context.destroyed = True
            context.fault = context.error = driver.refusal


atexit.register(shut_down)
os.register_at_fork(after_in_child=_forget_the_parent)
