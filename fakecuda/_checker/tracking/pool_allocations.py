"""Treats each block that a memory pool hands out as a new allocation, with its own bounds and no defined bytes.

A pool does not wait for queued work. So an allocation or a free takes effect only after the work queued before it.
"""

from __future__ import annotations

import threading
from collections import deque
from typing import NamedTuple

from fakecuda import _runtime as rt
from fakecuda._checker.reporting.callers import Caller, caller
from fakecuda._checker.tracking.allocations import MemoryTracker, TrackedAllocation
from fakecuda._checker.tracking.timeline import Timeline
from fakecuda._runtime.memory.allocations import OPENGL_BUFFER


class _Change(NamedTuple):
    serial: int
    memory: TrackedAllocation
    size: int | None  # None if the block came back
    call: Caller
    collected: bool = False


class PoolAllocations(rt.Observer):
    needs_exact_bounds = True

    def __init__(self, memory: MemoryTracker, timeline: Timeline) -> None:
        self._memory, self._timeline = memory, timeline
        self._lock = threading.RLock()
        self._pending: deque[_Change] = deque()

    def lent(self, block: rt.Allocation, size: int) -> None:
        self._note(block, size, collected=False)

    def returned(self, block: rt.Allocation, collected: bool) -> None:
        self._note(block, None, collected)

    def _note(self, block: rt.Allocation, size: int | None, collected: bool) -> None:
        if block.kind is rt.Kind.DEVICE and (tracked := self._memory.live.get(block.address)):
            self._pending.append(_Change(next(self._timeline.serials), tracked, size, caller(), collected))

    def starting(self, work: rt.Work) -> None:
        operation = self._timeline.operations.get(work)
        with self._lock:
            while operation and self._pending and self._pending[0].serial < operation.serial:
                self._apply(self._pending.popleft())

    def _apply(self, change: _Change) -> None:
        tracked, shadow = change.memory, change.memory.shadow
        if shadow is None:
            return
        if self._timeline.has_work_before(change.serial):  # another stream may still use the block's earlier allocation
            tracked.size, tracked.is_freed = shadow.size, False
        elif change.size is None:
            tracked.is_freed, tracked.freed_at, tracked.was_collected = True, change.call, change.collected
        else:
            tracked.size, tracked.is_freed, tracked.allocated_at = change.size, False, change.call
            (shadow.define_all if tracked.label == OPENGL_BUFFER else shadow.undefine_all)()  # mapping has filled it
        shadow.limit_to(0 if tracked.is_freed else tracked.size)
