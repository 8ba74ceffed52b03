"""Keeps a shadow for each allocation, follows the copies into it, and remembers it once it is freed."""

from __future__ import annotations

import bisect
import itertools
from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from fakecuda import _runtime as rt
from fakecuda._checker.instrument.arrays import source_name
from fakecuda._checker.reporting.callers import Caller, caller, located
from fakecuda._checker.reporting.findings import Location
from fakecuda._checker.shadow.regions import Shadow
from fakecuda._runtime.memory.allocations import CUDA_ARRAY, OPENGL_BUFFER
from fakecuda._runtime.state import scheduler, state

_HEAP, _VARIABLE = "device heap", "variable "
_MAX_REMEMBERED = 100_000
_numbers = itertools.count(1)


class TrackedAllocation:
    """What a finding says about an allocation."""

    def __init__(self, allocation: rt.Allocation, allocated_at: Caller) -> None:
        self.number = next(_numbers)
        self.address, self.size = allocation.address, allocation.size
        self.kind, self.label = allocation.kind, allocation.label
        self.allocated_at = allocated_at
        self.freed_at: Caller = None
        self.returned_at: Caller = None  # to a pool, which frees it at some later line
        self.is_freed = self.was_collected = self.is_stream_ordered = False
        self.shadow: Shadow | None = None

    def __str__(self) -> str:
        if self.label and self.label.startswith(_VARIABLE):
            return f"the {self.size}-byte variable `{source_name(self.label.removeprefix(_VARIABLE))}`"
        if self.label in (OPENGL_BUFFER, CUDA_ARRAY):
            return f"a {self.size}-byte {self.label}"
        return f"the {self.label}" if self.label else f"a {self.size}-byte {self.kind.value} allocation"

    def distance(self, address: int) -> int:
        return max(self.address - address, address - self.address - self.size + 1, 0)

    def allocation_site(self) -> list[Location]:
        return located(self.allocated_at, "the memory was allocated here") if self.label in (None, CUDA_ARRAY) else []


class MemoryTracker(rt.Observer):
    def __init__(self) -> None:
        self.live: dict[int, TrackedAllocation] = {}  # by address
        self.by_number: dict[int, TrackedAllocation] = {}
        self._freed: deque[TrackedAllocation] = deque()
        self._by_address: list[tuple[int, int, TrackedAllocation]] = []  # the live and the freed, with their numbers
        for allocation in state.allocations.all():
            self._track(allocation, None, is_new=False)

    def close(self) -> None:
        for tracked in list(self.live.values()):
            self._withdraw(tracked)

    def allocated(self, allocation: rt.Allocation) -> None:
        self._track(allocation, caller(), is_new=True)

    def shared(self, allocation: rt.Allocation) -> None:
        if (tracked := self.live.get(allocation.address)) and tracked.shadow:
            tracked.shadow.make_opaque()

    def adopt_heap(self, context: rt.Context) -> None:
        """A heap from before checking began has chunks that nobody knows of, so it is valid as a whole."""
        if context.heap_memory is not None and context.heap_memory.address not in self.live:
            self._track(context.heap_memory, None, is_new=False)

    def _track(self, allocation: rt.Allocation, call: Caller, is_new: bool) -> None:
        tracked, label = TrackedAllocation(allocation, call), allocation.label
        is_heap = label == _HEAP and is_new
        is_users = label is None or label in (OPENGL_BUFFER, CUDA_ARRAY) or label.startswith(_VARIABLE)
        has_other_names = allocation.sharing is not None or allocation.is_mapped  # by which it may be written
        shadow = tracked.shadow = Shadow(
            tracked.number,
            allocation.address,
            allocation.size,
            defined=not is_new or (label not in (None, CUDA_ARRAY) and not is_heap),
            opaque=allocation.kind is not rt.Kind.DEVICE or has_other_names or not (is_users or is_heap),
            may_race=is_users or is_heap,
        )
        if is_heap:
            shadow.serve_as_heap()
        self.live[tracked.address] = self.by_number[tracked.number] = tracked
        bisect.insort(self._by_address, (tracked.address, tracked.number, tracked))
        shadow.publish()

    def freeing(self, allocation: rt.Allocation, collected: bool) -> None:
        if tracked := self.live.get(allocation.address):
            tracked.freed_at, tracked.was_collected = tracked.returned_at or caller(), collected

    def lent(self, block: rt.Allocation, size: int) -> None:
        if tracked := self.live.get(block.address):
            tracked.returned_at = None

    def returned(self, block: rt.Allocation, collected: bool) -> None:
        if tracked := self.live.get(block.address):
            tracked.returned_at = caller()

    def released(self, allocation: rt.Allocation) -> None:
        if tracked := self.live.get(allocation.address):
            self._withdraw(tracked)
            tracked.is_freed = True
            self._freed.append(tracked)
            if len(self._freed) > _MAX_REMEMBERED:
                oldest = self._freed.popleft()
                del self._by_address[bisect.bisect_left(self._by_address, (oldest.address, oldest.number))]

    def _withdraw(self, tracked: TrackedAllocation) -> None:
        shadow, tracked.shadow = tracked.shadow, None
        del self.live[tracked.address], self.by_number[tracked.number]
        if shadow is not None:
            shadow.withdraw()
            scheduler.keep_alive(shadow)

    def holding(self, address: int) -> TrackedAllocation | None:
        allocation = rt.find(address)
        return self.live.get(allocation.address) if allocation else None

    def nearest(self, address: int) -> TrackedAllocation | None:
        """Among the live and the freed."""
        after = bisect.bisect_left(self._by_address, (address + 1,))
        neighbours = [tracked for _, _, tracked in self._by_address[max(after - 1, 0) : after + 1]]
        return self.holding(address) or min(neighbours, key=lambda tracked: tracked.distance(address), default=None)

    def finished(self, work: rt.Work, error: rt.CudaError | None) -> None:
        for span, shadow in self._shadows(work.writes):
            source = next(self._shadows(work.reads), None) if isinstance(work, rt.Copy) else None
            if source is not None and source[1].may_be_undefined:
                bits, flip = self._bits(span, shadow)
                source_bits, source_flip = self._bits(*source)
                np.bitwise_xor(source_bits, flip ^ source_flip, out=bits)
            elif not span.axes and span.width >= shadow.valid_size:
                shadow.define_all()
            elif shadow.may_be_undefined:
                bits, flip = self._bits(span, shadow)
                bits[...] = flip

    def _shadows(self, spans: Iterable[rt.Span]) -> Iterator[tuple[rt.Span, Shadow]]:
        for span in spans:
            tracked = self.holding(span.address)
            if tracked and tracked.shadow and not tracked.shadow.is_always_defined and span.size:
                yield span, tracked.shadow

    @staticmethod
    def _bits(span: rt.Span, shadow: Shadow) -> tuple[NDArray[np.uint8], int]:
        address, flip = shadow.open_bits(span.address)
        return span._replace(address=address).view(), flip
