"""Finds the host touching memory that queued work is still to write, by a trap on its pages.

A system call fails on such a page where it would otherwise succeed. So a copy's trap has only pages that hold nothing
else, and a kernel's has one page: that which a written parameter points to.
"""

from __future__ import annotations

import gc
import mmap
import threading
from dataclasses import dataclass

from fakecuda import _runtime as rt
from fakecuda._checker.reporting.callers import Caller, caller, located
from fakecuda._checker.reporting.collector import Collector
from fakecuda._checker.reporting.findings import Finding
from fakecuda._checker.shadow import regions
from fakecuda._checker.tracking.allocations import MemoryTracker, TrackedAllocation
from fakecuda._checker.tracking.footprints import first_overlap, runs_of
from fakecuda._checker.tracking.timeline import Operation, Timeline
from fakecuda._hardware import round_up
from fakecuda._runtime.memory import host_access
from fakecuda._runtime.state import scheduler

_PAGE = mmap.PAGESIZE
_MOST_WORK = 1024  # each trap splits a mapping
_ADVICE = (
    "wait for the work first, with a synchronisation of its stream, of the device, or of an event recorded after it"
)


@dataclass
class _Trap:
    memory: TrackedAllocation
    start: int
    end: int
    touched: int = 0  # the address
    touched_at: Caller = None
    query_count: int = 0  # the scheduler's, at that time


class HostReadCheck(rt.Observer):
    def __init__(self, collector: Collector, memory: MemoryTracker, timeline: Timeline) -> None:
        self._collector, self._memory, self._timeline = collector, memory, timeline
        self._lock = threading.RLock()
        self._traps: dict[rt.Work, list[_Trap]] = {}  # of work that has not started
        self._sprung: dict[rt.Work, list[_Trap]] = {}  # of work that is running
        self._guards: dict[int, int] = {}  # by an allocation's address
        self._lent_sizes: dict[int, int] = {}

    def close(self) -> None:
        for work in list(self._traps):
            self._clear(work)
        while self._guards:
            host_access.unguard(self._guards.popitem()[1])

    def lent(self, block: rt.Allocation, size: int) -> None:
        if not block.is_on_device:
            self._lent_sizes[block.address] = size

    def released(self, allocation: rt.Allocation) -> None:
        self._lent_sizes.pop(allocation.address, None)
        with self._lock:
            if (guard := self._guards.pop(allocation.address, None)) is not None:
                host_access.clear_trap(allocation.address, allocation.size)
                host_access.unguard(guard)

    def submitted(self, work: rt.Work) -> None:
        if not rt.state.allocations.host_visible_count or len(self._traps) >= _MOST_WORK:
            return
        if not (traps := self._traps_for(work)) or self._timeline.running():
            return
        self._timeline.operations[work].needs_footprint = True
        with self._lock:
            self._traps[work] = traps
            for trap in traps:
                memory = trap.memory
                if memory.address not in self._guards:
                    size = round_up(memory.size, _PAGE)
                    self._guards[memory.address] = host_access.guard(memory.address, size, has_traps=True)
                host_access.set_trap(trap.start, trap.end - trap.start, self._on_touch)

    def _traps_for(self, work: rt.Work) -> list[_Trap]:
        traps = []
        if isinstance(work, rt.KernelLaunch):
            for address, writes, _ in work.accesses():
                memory = self._trappable(address) if writes else None
                if memory and (memory.kind is rt.Kind.MANAGED or self._size(memory) <= _PAGE):
                    traps.append(_Trap(memory, address - address % _PAGE, address - address % _PAGE + _PAGE))
        elif isinstance(work, rt.Copy | rt.Fill):
            (span,) = work.writes
            if span.size == span.extent and (memory := self._trappable(span.address)):
                start, end = round_up(span.address, _PAGE), span.address + span.size
                end = round_up(end, _PAGE) if end >= memory.address + self._size(memory) else end - end % _PAGE
                traps += [_Trap(memory, start, end)] * (start < end)
        return traps

    def _size(self, memory: TrackedAllocation) -> int:
        return self._lent_sizes.get(memory.address, memory.size)

    def _trappable(self, address: int) -> TrackedAllocation | None:
        """Only an allocation that the checker has placed has its pages to itself."""
        memory = self._memory.holding(address)
        return memory if memory and memory.kind is not rt.Kind.DEVICE and regions.is_in_zone(address) else None

    def _on_touch(self, address: int) -> None:
        """In the middle of any instruction of the program, so it takes no lock and lets no finaliser run."""
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            call = caller()
            for traps in list(self._traps.values()):
                for trap in traps:
                    if trap.start <= address < trap.end and not trap.touched:
                        trap.touched, trap.touched_at, trap.query_count = address, call, scheduler.query_count
        finally:
            if was_collecting:
                gc.enable()

    def _clear(self, work: rt.Work) -> list[_Trap]:
        with self._lock:
            traps = self._traps.pop(work, [])
            for trap in traps:
                if trap.memory.address in self._guards:
                    host_access.clear_trap(trap.start, trap.end - trap.start)
            return traps

    def starting(self, work: rt.Work) -> None:
        if not self._traps:
            return
        # A host that touches the memory and then does not wait, or only asks, may be polling it on purpose.
        sprung = [trap for trap in self._clear(work) if trap.touched and trap.query_count == scheduler.query_count]
        if sprung and not scheduler.is_called_from_background:
            self._sprung[work] = sprung
        for other in list(self._traps) if work.is_host_function else ():
            self._clear(other)

    def ordered(self, before: rt.Stream | rt.Event, after: rt.Stream | None) -> None:
        for work in [work for work in list(self._traps) if work.done] if after is None else ():  # it was dropped
            self._clear(work)

    def finished(self, work: rt.Work, error: rt.CudaError | None) -> None:
        traps, operation = self._sprung.pop(work, []), self._timeline.operations.get(work)
        if operation is not None and operation.polls:  # the host may have held the stream up to use the memory
            for other in list(self._traps):
                self._clear(other)
        elif operation is not None and not operation.was_disturbed:
            self._compare(operation, traps)

    def _compare(self, operation: Operation, traps: list[_Trap]) -> None:
        for trap in traps:
            for access in (one for one in operation.accesses if one.writes and one.memory is trap.memory):
                if overlap := first_overlap(access.runs, runs_of(rt.Span(trap.touched, 1))):
                    message = (
                        f"the host used byte {trap.touched - trap.memory.address} of {trap.memory} "
                        f"before it had waited for {operation.name} that writes it"
                    )
                    lines = located(trap.touched_at, "the host uses it here")
                    lines += located(operation.call, f"{operation.name} was queued here")
                    lines += access.lines_of(overlap.mark, "it writes the memory here")
                    related = trap.memory.allocation_site()
                    self._collector.add(
                        Finding("stream-race", message, lines, related, _ADVICE, operation.kernel), lines
                    )
                    return
