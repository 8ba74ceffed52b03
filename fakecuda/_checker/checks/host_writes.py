"""Finds the host changing memory that queued work needs, by comparing it at submission and at the start."""

from __future__ import annotations

import struct
import threading
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from fakecuda import _runtime as rt
from fakecuda._checker.reporting.callers import Caller, caller, located
from fakecuda._checker.reporting.collector import Collector
from fakecuda._checker.reporting.findings import Finding
from fakecuda._checker.tracking.allocations import MemoryTracker, TrackedAllocation
from fakecuda._checker.tracking.footprints import Runs, first_overlap, runs_of
from fakecuda._checker.tracking.ranges import Ranges
from fakecuda._checker.tracking.timeline import Operation, Timeline
from fakecuda._runtime.memory.host_access import device_access

_MAX_BYTES = 256 << 20  # of all snapshots together
_ADVICE = "wait for the work first, with stream.synchronize() or an event recorded after it; or use another buffer"
_POOL_ADVICE = (
    "a pool does not wait for queued work: keep a reference to the array until the stream has finished with it"
)


@dataclass(eq=False)
class _Snapshot:
    memory: TrackedAllocation
    span: rt.Span
    contents: NDArray[np.uint8]

    def changes(self) -> Runs:
        rows, columns = np.nonzero((self.span.view() != self.contents).reshape(-1, self.span.width))
        addresses = runs_of(self.span)[rows, 0] + columns
        return np.stack([addresses, addresses + 1, np.zeros_like(addresses)], axis=1)


class HostWriteCheck(rt.Observer):
    def __init__(self, collector: Collector, memory: MemoryTracker, timeline: Timeline) -> None:
        self._collector, self._memory, self._timeline = collector, memory, timeline
        self._lock = threading.RLock()
        self._snapshots: WeakKeyDictionary[rt.Work, list[_Snapshot]] = WeakKeyDictionary()
        self._valid: Ranges[_Snapshot] = Ranges()  # those whose memory no other work has written since
        self._changes: WeakKeyDictionary[rt.Work, list[Runs]] = WeakKeyDictionary()
        self._bytes_held = 0
        self._relent: dict[int, tuple[int, Caller]] = {}  # when and where a pool last handed out each block

    def lent(self, block: rt.Allocation, size: int) -> None:
        if not block.is_on_device:
            self._relent[block.address] = next(self._timeline.serials), caller()

    def released(self, allocation: rt.Allocation) -> None:
        self._relent.pop(allocation.address, None)

    def submitted(self, work: rt.Work) -> None:
        spans = [*work.reads, *work.writes, *self._passed_memory(work)]
        with self._lock:
            if self._bytes_held and not self._snapshots:
                self._drop_snapshots()
            for span in spans:
                tracked = self._memory.holding(span.address)
                if tracked and tracked.kind is not rt.Kind.DEVICE and 0 < span.size <= _MAX_BYTES - self._bytes_held:
                    self._bytes_held += span.size
                    with device_access():  # or a trap on the pages would take this for the program's read
                        snapshot = _Snapshot(tracked, span, span.view().copy())
                    self._snapshots.setdefault(work, []).append(snapshot)
                    self._valid.add(snapshot, span.address, span.address + span.extent)
                    self._timeline.operations[work].needs_footprint = True

    def _passed_memory(self, work: rt.Work) -> set[rt.Span]:
        if not isinstance(work, rt.KernelLaunch):
            return set()
        words = struct.unpack_from(f"{len(work.arguments) // 8}Q", work.arguments)
        return {rt.Span(tracked.address, tracked.size) for tracked in map(self._memory.holding, words) if tracked}

    def starting(self, work: rt.Work) -> None:
        with self._lock:
            snapshots = [snapshot for snapshot in self._snapshots.pop(work, []) if snapshot in self._valid]
            for snapshot in snapshots:
                self._valid.discard(snapshot)
            if isinstance(work, rt.HostFunction):  # its writes are in stream order, so they are no race
                self._drop_snapshots()
        changed = [
            one for one in snapshots if not (one.memory.is_freed or np.array_equal(one.span.view(), one.contents))
        ]
        if changed and self._timeline.running() == [work]:
            self._changes[work] = [snapshot.changes() for snapshot in changed]

    def finished(self, work: rt.Work, error: rt.CudaError | None) -> None:
        operation = self._timeline.operations.get(work)
        if operation is not None and not operation.polls:
            for changes in self._changes.pop(work, []):
                self._compare(operation, changes)
        with self._lock:
            if operation is None or operation.polls:  # the host may have written a flag that the kernel polled
                self._drop_snapshots()
                return
            written = [
                access for access in operation.accesses if access.writes and access.memory.kind is not rt.Kind.DEVICE
            ]
            for span in work.writes or [rt.Span(access.memory.address, access.memory.size) for access in written]:
                for snapshot in self._valid.overlapping(span.address, span.address + span.extent) if written else ():
                    self._valid.discard(snapshot)

    def _drop_snapshots(self) -> None:
        self._snapshots.clear()
        self._valid, self._bytes_held = Ranges(), 0

    def _compare(self, operation: Operation, changes: Runs) -> None:
        for access in operation.accesses:
            if overlap := first_overlap(access.only(strong=False), changes):
                message = (
                    f"the host changed byte {overlap.address - access.memory.address} of {access.memory} "
                    f"while {operation.name} that {access.verb} it was queued"
                )
                lines = located(operation.call, f"{operation.name} was queued here")
                lines += access.lines_of(overlap.mark, f"it {access.verb} the memory here")
                advice, related = _ADVICE, access.memory.allocation_site()
                serial, call = self._relent.get(access.memory.address, (-1, None))
                if serial > operation.serial:
                    advice, related = _POOL_ADVICE, located(call, "its pool handed the memory out again here")
                operation.was_disturbed = True
                finding = Finding("stream-race", message, lines, related, advice, operation.kernel)
                self._collector.add(finding, lines)
                return
