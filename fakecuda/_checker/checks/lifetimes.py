"""Finds uses of stream-ordered and graph memory that are not ordered between its allocation and its free."""

from __future__ import annotations

import threading
from collections import deque
from dataclasses import dataclass, field

from fakecuda import _runtime as rt
from fakecuda._checker.explain.addresses import STREAM_ORDERED_ADVICE
from fakecuda._checker.reporting.callers import located
from fakecuda._checker.reporting.collector import Collector
from fakecuda._checker.reporting.findings import Finding, Location
from fakecuda._checker.tracking.allocations import MemoryTracker
from fakecuda._checker.tracking.footprints import MemoryAccess, declared_accesses
from fakecuda._checker.tracking.timeline import Operation, Point, Timeline

_MOST_LIFETIMES = 256  # of one allocation of a graph, which has one for each launch
_EARLY_ADVICE = (
    "record an event after the allocation, and make the stream that uses the memory wait for it; "
    "in a graph, make the node depend on the allocation's"
)


@dataclass
class _Lifetime:
    start: Point
    end: Point | None = None
    uses: dict[int, tuple[Operation, MemoryAccess]] = field(default_factory=dict)  # each stream's last, until the end


def _follows(later: Operation | Point, earlier: Operation | Point) -> bool:
    return later.clock.includes(earlier.clock) or later.host_clock.includes(earlier.clock)


def _outermost(operation: Operation) -> Operation:
    return _outermost(operation.parent) if operation.parent else operation


class LifetimeCheck(rt.Observer):
    def __init__(self, collector: Collector, memory: MemoryTracker, timeline: Timeline) -> None:
        self._collector, self._memory, self._timeline = collector, memory, timeline
        self._lock = threading.RLock()
        self._lifetimes: dict[int, deque[_Lifetime]] = {}  # by an allocation's address
        self._has_graph_memory = False

    def allocated_in(self, allocation: rt.Allocation, stream: rt.Stream) -> None:
        if tracked := self._memory.live.get(allocation.address):
            tracked.is_stream_ordered = True
            self._has_graph_memory |= allocation.pool is None
            lifetime = _Lifetime(self._timeline.point_in(stream))
            with self._lock:
                self._lifetimes.setdefault(allocation.address, deque(maxlen=_MOST_LIFETIMES)).append(lifetime)

    def freed_in(self, allocation: rt.Allocation, stream: rt.Stream | None) -> None:
        if not (lifetimes := self._lifetimes.get(allocation.address)):
            return
        end = self._timeline.point_in(stream)
        with self._lock:
            lifetime = lifetimes[-1]
            lifetime.end, uses, lifetime.uses = end, lifetime.uses, {}
        for operation, access in uses.values():
            self._check_before(end, operation, access)

    def released(self, allocation: rt.Allocation) -> None:
        self._lifetimes.pop(allocation.address, None)

    def submitted(self, work: rt.Work) -> None:
        """A copy is checked at once, since its memory may be gone by the time that it runs."""
        if self._lifetimes and (operation := self._timeline.operations.get(work)):
            operation.needs_footprint |= self._has_graph_memory  # which stays in place after its free
            for access in declared_accesses(work, self._memory):
                self._check(operation, access)

    def starting(self, work: rt.Work) -> None:
        if work.is_host_function:  # it may tell the host that the work before it is over
            with self._lock:
                for lifetimes in list(self._lifetimes.values()):
                    lifetimes[-1].uses.clear()

    def finished(self, work: rt.Work, error: rt.CudaError | None) -> None:
        operation = self._timeline.operations.get(work)
        if self._lifetimes and operation is not None and isinstance(work, rt.KernelLaunch):
            for access in operation.accesses:
                self._check(operation, access)

    def _check(self, operation: Operation, access: MemoryAccess) -> None:
        known = self._lifetimes.get(access.memory.address)
        # Flags in memory make an order that the clocks do not have.
        if not (known and len(access.runs)) or operation.polls or self._timeline.has_value_waits:
            return
        whole = _outermost(operation)
        with self._lock:
            lifetimes = list(known)
            own = next((each for each in reversed(lifetimes) if _follows(whole, each.start)), None)
            if own is not None and own.end is None:
                own.uses[whole.stream] = operation, access
                return
        if own is not None and own.end is not None:
            self._check_before(own.end, operation, access)
        elif len(lifetimes) < _MOST_LIFETIMES:
            message = f"{operation.name} {access.verb} {access.memory}, and nothing orders it after the allocation"
            lines = _lines(operation, access)
            start = located(lifetimes[0].start.call, "the memory was allocated here, in another stream or branch")
            self._collector.add(
                Finding("stream-race", message, lines + start, [], _EARLY_ADVICE, operation.kernel), lines
            )

    def _check_before(self, end: Point, operation: Operation, access: MemoryAccess) -> None:
        if _follows(end, _outermost(operation)) or self._timeline.has_value_waits:
            return
        message = f"{operation.name} {access.verb} {access.memory}, and nothing orders it before the free"
        lines, related = _lines(operation, access), access.memory.allocation_site()
        shown = lines + located(end.call, "the memory was freed here")
        finding = Finding("use-after-free", message, shown, related, STREAM_ORDERED_ADVICE, operation.kernel)
        self._collector.add(finding, lines[:1])


def _lines(operation: Operation, access: MemoryAccess) -> list[Location]:
    inside = access.lines_of(int(access.runs[0, 2]), f"it {access.verb} the memory here")
    return inside + located(operation.call, f"{operation.name} was queued here")
