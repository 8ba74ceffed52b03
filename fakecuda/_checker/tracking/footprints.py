"""The bytes that an operation reads or writes, as sorted runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fakecuda import _runtime as rt
from fakecuda._checker.instrument.plan import StoredConstant
from fakecuda._checker.reporting.findings import Location
from fakecuda._checker.shadow.state import STRONG_MARK
from fakecuda._checker.tracking.allocations import MemoryTracker, TrackedAllocation
from fakecuda._runtime.streams.values import ValueWait, ValueWrite

Runs = NDArray[np.int64]  # a row for each: its start, its end, and a mark that identifies the source line of the access


class MemoryAccess(NamedTuple):
    """One operation's reads, or its writes, of one allocation."""

    memory: TrackedAllocation
    writes: bool
    runs: Runs
    lines_of: Callable[[int, str], list[Location]] = lambda mark, note: []
    constants: Mapping[int, StoredConstant | None] = {}  # if all stores of a mark write the same

    @property
    def verb(self) -> str:
        return "writes" if self.writes else "reads"

    def only(self, *, strong: bool) -> Runs:
        """Atomics and the loads that wait for a flag are strong, and do not race with one another."""
        chosen: Runs = self.runs[(self.runs[:, 2] >= STRONG_MARK) == strong]
        return chosen

    def flags(self) -> dict[int, StoredConstant]:
        """By address, the constants that a line stores in a single place, as in `*found = 1`."""
        return {
            int(runs[0, 0]): constant
            for mark, constant in self.constants.items()
            if constant and len(runs := self.runs[self.runs[:, 2] == mark]) == 1
            if runs[0, 1] - runs[0, 0] == constant[0]
        }


class Overlap(NamedTuple):
    address: int
    mark: int
    other_mark: int


def first_overlap(runs: Runs, others: Runs) -> Overlap | None:
    if not (len(runs) and len(others)):
        return None
    candidates = others[np.searchsorted(others[:, 1], runs[:, 0], side="right").clip(max=len(others) - 1)]
    hits = np.flatnonzero((candidates[:, 0] < runs[:, 1]) & (runs[:, 0] < candidates[:, 1]))
    if not len(hits):
        return None
    run, other = runs[hits[0]].tolist(), candidates[hits[0]].tolist()
    return Overlap(max(run[0], other[0]), run[2], other[2])


def runs_of(span: rt.Span, mark: int = 0) -> Runs:
    starts = np.array([span.address], np.int64)
    for count, stride in span.axes:
        starts = np.add.outer(starts, np.arange(count) * stride).ravel()
    starts.sort()
    return np.stack([starts, starts + span.width, np.full_like(starts, mark)], axis=1)


def declared_accesses(work: rt.Work, memory: MemoryTracker) -> list[MemoryAccess]:
    """Those of a copy or a memset, which says beforehand what it touches."""
    if isinstance(work, ValueWait):  # whatever writes the word is no race with it
        return []
    mark = STRONG_MARK if isinstance(work, ValueWrite) else 0
    return [
        MemoryAccess(tracked, writes, runs_of(span, mark))
        for writes, spans in ((False, work.reads), (True, work.writes))
        for span in spans
        if span.size
        for tracked in _holders(span, memory)
    ]


def _holders(span: rt.Span, memory: MemoryTracker) -> Iterator[TrackedAllocation]:
    """A span has several if it runs on from one mapping into the next."""
    address = span.address
    while address < span.address + span.extent and (tracked := memory.holding(address)):
        yield tracked
        address = tracked.address + tracked.size
