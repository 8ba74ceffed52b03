"""Finds operands of math libraries' calls that are too short, freed or unwritten."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._checker.reporting.callers import Caller, caller, located
from fakecuda._checker.reporting.collector import Collector
from fakecuda._checker.reporting.findings import Finding, plural
from fakecuda._checker.shadow import regions
from fakecuda._checker.tracking.allocations import MemoryTracker, TrackedAllocation
from fakecuda._checker.tracking.timeline import Timeline
from fakecuda._runtime.streams.library_calls import LibraryCall, Use

_ADVICE = {
    "out-of-bounds": "check the dimensions, the leading dimension or stride, and the element type against its size",
    "use-after-free": "free the memory after the call's work has ended, and after the last launch of its graph",
    "uninitialized-read": "write every element that the call reads; an output is read too unless beta is zero",
}


class LibraryCallCheck(rt.Observer):
    """It must see a call end before the memory tracker counts the outputs as written."""

    def __init__(self, collector: Collector, memory: MemoryTracker, timeline: Timeline) -> None:
        self._collector, self._memory, self._timeline = collector, memory, timeline

    def strayed(self, function: str, use: Use, work: rt.Work | None) -> None:
        address = use.span.address
        tracked = self._memory.holding(address) or (regions.is_in_zone(address) and self._memory.nearest(address))
        if tracked:
            operation = self._timeline.operations.get(work) if work else None
            is_freed = tracked.is_freed or tracked.freed_at is not None
            self._check_bounds(function, use, tracked, is_freed, operation.call if operation else caller())

    def finished(self, work: rt.Work, error: rt.CudaError | None) -> None:
        if not isinstance(work, LibraryCall) or (operation := self._timeline.operations.get(work)) is None:
            return
        for use in work.uses:
            tracked = self._memory.holding(use.span.address)
            if not tracked or not self._check_bounds(work.function, use, tracked, tracked.is_freed, operation.call):
                continue
            if not (use.writes or use.may_be_unwritten):
                self._check_written(work.function, use, tracked, operation.call)

    def _check_bounds(self, function: str, use: Use, tracked: TrackedAllocation, is_freed: bool, call: Caller) -> bool:
        offset, extent = use.span.address - tracked.address, use.span.extent
        does = f"{function} {'writes' if use.writes else 'reads'} `{use.operand}`"
        allocation = rt.find(use.span.address)
        if is_freed and 0 <= offset < tracked.size:
            self._report("use-after-free", f"{does} in {tracked} that has been freed", call, tracked)
        elif not 0 <= offset <= tracked.size - extent and not (allocation and allocation.is_mapped):
            where = f"{plural(extent, 'byte')} at offset {offset}"
            self._report("out-of-bounds", f"{does}, {where}, which does not fit in {tracked}", call, tracked)
        else:
            return offset + extent <= tracked.size
        return False

    def _check_written(self, function: str, use: Use, tracked: TrackedAllocation, call: Caller) -> None:
        if tracked.shadow is None or not tracked.shadow.may_be_undefined:
            return
        for span in use.spans():
            address, defined = tracked.shadow.open_bits(span.address)
            if span.size and (unwritten := int((span._replace(address=address).view() != defined).sum())):
                what = f"`{use.operand}` in {tracked}, where at least {plural(unwritten, 'byte')} of it"
                self._report("uninitialized-read", f"{function} reads {what} had never been written", call, tracked)
                return

    def _report(self, kind: str, message: str, call: Caller, tracked: TrackedAllocation) -> None:
        lines = located(call, "it is called here")
        freeing = located(tracked.freed_at, "the memory was freed here") if kind == "use-after-free" else []
        self._collector.add(Finding(kind, message, lines + freeing, tracked.allocation_site(), _ADVICE[kind]), lines)
