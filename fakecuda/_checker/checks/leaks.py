"""Warns, on request, of allocations that are still there when their context or the process ends."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._checker.reporting.callers import located
from fakecuda._checker.reporting.collector import Collector
from fakecuda._checker.reporting.findings import Finding
from fakecuda._checker.tracking.allocations import MemoryTracker, TrackedAllocation
from fakecuda._settings import settings


class LeakCheck(rt.Observer):
    def __init__(self, collector: Collector, memory: MemoryTracker) -> None:
        self._collector, self._memory = collector, memory
        self._unfreed: dict[int, None] = {}

    def allocated(self, allocation: rt.Allocation) -> None:
        if allocation.label is None and allocation.sharing is None:
            self._unfreed[allocation.address] = None

    def freeing(self, allocation: rt.Allocation, collected: bool) -> None:
        self._unfreed.pop(allocation.address, None)

    def released(self, allocation: rt.Allocation) -> None:
        self._report(allocation.address)

    def report_remaining(self) -> None:
        for address in list(self._unfreed):
            self._report(address)

    def _report(self, address: int) -> None:
        if address in self._unfreed:
            del self._unfreed[address]
            if settings.leaks and (tracked := self._memory.live.get(address)):
                self._warn(tracked)

    def _warn(self, tracked: TrackedAllocation) -> None:
        lines = located(tracked.allocated_at, "it was allocated here")
        advice = "free it, or drop the last reference to it, before the program ends"
        self._collector.add(Finding("leak", f"{tracked} was never freed", lines, help=advice), lines)
