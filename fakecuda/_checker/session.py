"""Turns checking on and off: for the whole process, or for a `with` block."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator

from fakecuda import _runtime as rt
from fakecuda._checker.checks.arguments import ArgumentCheck
from fakecuda._checker.checks.host_reads import HostReadCheck
from fakecuda._checker.checks.host_writes import HostWriteCheck
from fakecuda._checker.checks.launches import LaunchCheck
from fakecuda._checker.checks.leaks import LeakCheck
from fakecuda._checker.checks.library_calls import LibraryCallCheck
from fakecuda._checker.checks.lifetimes import LifetimeCheck
from fakecuda._checker.checks.refused_copies import report_fatal_refusal
from fakecuda._checker.checks.refused_launches import RefusedLaunchCheck
from fakecuda._checker.checks.stream_races import StreamRaceCheck
from fakecuda._checker.checks.unmapped_buffers import UnmappedBufferCheck
from fakecuda._checker.reporting.collector import Collector
from fakecuda._checker.reporting.findings import Finding
from fakecuda._checker.tracking.allocations import MemoryTracker
from fakecuda._checker.tracking.layout import SpacedLayout
from fakecuda._checker.tracking.pool_allocations import PoolAllocations
from fakecuda._checker.tracking.timeline import Timeline
from fakecuda._runtime.state import scheduler
from fakecuda._settings import settings


class _Checks:
    """All the observers, from when they are attached. What came before counts as correct."""

    def __init__(self) -> None:
        memory, timeline = MemoryTracker(), Timeline()
        self.leaks = LeakCheck(_collector, memory)
        self.refusals = RefusedLaunchCheck(_collector)
        self._host_reads = HostReadCheck(_collector, memory, timeline)
        # The order matters: LaunchCheck sets a launch's footprint, which the checks after it compare.
        self._observers = [
            timeline,
            self.leaks,
            self.refusals,
            LibraryCallCheck(_collector, memory, timeline),
            memory,
            PoolAllocations(memory, timeline),
            ArgumentCheck(_collector),
            UnmappedBufferCheck(_collector),
            LaunchCheck(_collector, memory, timeline),
            HostWriteCheck(_collector, memory, timeline),
            self._host_reads,
            LifetimeCheck(_collector, memory, timeline),
            StreamRaceCheck(_collector, timeline),
        ]
        self.memory = memory
        self._earlier_layout = rt.use_layout(SpacedLayout)
        rt.observers.extend(self._observers)
        rt.state.update_loan_brokers()

    def detach(self) -> None:
        rt.observers[:] = [observer for observer in rt.observers if observer not in self._observers]
        rt.use_layout(self._earlier_layout)
        self._host_reads.close()
        self.memory.close()
        rt.state.update_loan_brokers()


_collector = Collector()
_lock = threading.RLock()
_checks: _Checks | None = None
_users = 0
_is_process_wide = False
_reporting_process = 0


def _acquire() -> None:
    global _checks, _users
    with _lock:
        _collector.follow_settings()
        _report_at_exit()
        _checks = _checks or _Checks()
        _users += 1


def _release() -> None:
    global _checks, _users
    with _lock:
        _users -= 1
        if not _users and _checks is not None:
            _checks.detach()
            _checks = None


def start_if_asked() -> None:
    """Check the rest of the process, if the settings say so. Its children's findings then count as its own."""
    global _is_process_wide
    if not settings.check:
        return
    with _lock:
        _report_at_exit()
        if not _is_process_wide:
            _acquire()
            _is_process_wide = True


@contextlib.contextmanager
def check() -> Iterator[list[Finding]]:
    """Check the work that the block submits. The list is complete when the block ends.

    Its findings are the caller's to judge: they are not printed, and do not change the exit status. Blocks can be
    nested, and the innermost gets a finding.
    """
    _run_queued_work()
    with contextlib.ExitStack() as undo:
        _acquire()
        undo.callback(_release)
        scope = _collector.open_scope()
        undo.callback(_collector.close_scope, scope)
        try:
            yield scope.findings
        except Exception:  # but not after Ctrl-C
            _run_queued_work()
            raise
        _run_queued_work()


def _run_queued_work() -> None:
    scheduler.settle(scheduler.tails())


def _report_at_exit() -> None:
    global _reporting_process
    if _reporting_process != os.getpid():  # a fork drops what its parent has asked for
        _reporting_process = os.getpid()
        rt.process.at_exit(_finish)


def _finish() -> None:
    if _checks is not None:
        report_fatal_refusal(_collector, _checks.memory)
        _checks.refusals.report_remaining()
        _checks.leaks.report_remaining()
    _collector.finish()
