"""Finds operations in different streams that touch the same bytes with nothing to order them."""

from __future__ import annotations

import threading
from collections import OrderedDict, defaultdict, deque
from typing import NamedTuple

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._checker.instrument.plan import StoredConstant
from fakecuda._checker.reporting.callers import located
from fakecuda._checker.reporting.collector import Collector
from fakecuda._checker.reporting.findings import Finding, Location
from fakecuda._checker.shadow.state import STRONG_MARK
from fakecuda._checker.tracking.clocks import Clock
from fakecuda._checker.tracking.footprints import MemoryAccess, Overlap, first_overlap, runs_of
from fakecuda._checker.tracking.handoffs import Handoffs
from fakecuda._checker.tracking.ranges import Ranges
from fakecuda._checker.tracking.timeline import Operation, Timeline
from fakecuda._runtime.state import scheduler
from fakecuda._runtime.streams.values import ValueWait

_MAX_ACCESSES = 256  # that are kept for each allocation and stream
_ADVICE = "record an event after the first, and make the other stream wait for it; or put both in one stream"
_UPLOAD_ADVICE = (
    "a blocking copy from pageable memory may return before its data has arrived, and a non-blocking stream does not "
    "wait for it: synchronise after the copy, or make it in the stream that uses the data"
)


class _Kind(NamedTuple):
    writes: bool
    is_atomic: bool  # all its accesses are strong, and it waits for no flag
    flag: StoredConstant | None  # the size and the value, if all that it does is set one flag to a constant

    def matters_to(self, other: _Kind) -> bool:
        if self.flag is not None and self.flag == other.flag:
            return False
        return (self.writes or other.writes) and not (self.is_atomic and other.is_atomic)


class _Use:
    def __init__(self, operation: Operation, access: MemoryAccess) -> None:
        self.operation, self.access = operation, access
        self.start, self.end = int(access.runs[0, 0]), int(access.runs[-1, 1])
        marks = access.runs[:, 2]
        flag = access.flags().get(self.start) if len(marks) == 1 and not operation.polls else None
        self.kind = _Kind(access.writes, bool(marks.min() >= STRONG_MARK) and not operation.polls, flag)
        self._is_plain_write = access.writes and marks.max() < STRONG_MARK and not operation.polls

    def supersedes(self, earlier: _Use) -> bool:
        """Whether later work that races with the earlier use, which this one follows, must race with this one too."""
        runs, own = earlier.access.runs, self.access.runs
        return (
            self._is_plain_write
            and earlier.operation.value is None  # a wait that ends later may have been satisfied by that value
            and self.start <= earlier.start
            and earlier.end <= self.end
            and (len(own) == 1 or np.array_equal(own[:, :2], runs[:, :2]))
            and self.access.flags().items() <= earlier.access.flags().items()
        )

    def repeats(self, earlier: _Use) -> bool:
        own, other = self.operation, earlier.operation
        return (own.name, own.call) == (other.name, other.call) and self.supersedes(earlier)

    def describe(self) -> str:
        stream = "the default stream" if self.operation.is_in_default_stream else "another stream"
        return f"{self.operation.name} in {stream}"

    def lines(self, mark: int) -> list[Location]:
        name, verb = self.operation.name, self.access.verb
        inside = self.access.lines_of(mark, f"{name} {verb} it here")
        return inside + located(
            self.operation.call, f"{name} was launched here" if inside else f"{name} {verb} it here"
        )


class _Uses:
    """Those of one allocation that later work may race with."""

    def __init__(self) -> None:
        self._by_kind: defaultdict[_Kind, Ranges[_Use]] = defaultdict(Ranges)
        self._by_stream: OrderedDict[int, deque[_Use]] = OrderedDict()

    def concurrent_with(self, use: _Use) -> list[_Use]:
        found = []
        for ranges in [ranges for kind, ranges in self._by_kind.items() if kind.matters_to(use.kind)]:
            for earlier in ranges.overlapping(use.start, use.end):
                if not use.operation.follows(earlier.operation):
                    found.append(earlier)
                elif use.supersedes(earlier):
                    ranges.discard(earlier)
        return sorted(found, key=lambda earlier: -earlier.operation.serial)

    def writers_for(self, wait: ValueWait) -> list[Operation]:
        """In each stream, the write from which on the word has satisfied the wait."""
        start, end = wait.span.address, wait.span.address + wait.span.width
        word = runs_of(wait.span)
        uses = [use for kind, ranges in self._by_kind.items() if kind.writes for use in ranges.overlapping(start, end)]
        writers: dict[int, Operation] = {}
        settled: set[int] = set()
        for use in sorted(uses, key=lambda use: -use.operation.serial):
            writer = use.operation
            if writer.stream in settled or not first_overlap(word, use.access.runs):
                continue
            if writer.value is not None and wait.is_satisfied_by(writer.value):
                writers[writer.stream] = writer
                continue
            settled.add(writer.stream)
            if writer.value is None:  # what a kernel or a copy wrote is not known
                writers.setdefault(writer.stream, writer)
        return list(writers.values())

    def add(self, use: _Use) -> None:
        self._by_kind[use.kind].add(use, use.start, use.end)
        uses = self._by_stream.setdefault(use.operation.stream, deque())
        uses.append(use)
        if len(uses) > _MAX_ACCESSES:
            self._drop_first(uses)

    def forget(self, history: Clock) -> None:
        """Drop the uses that `history` includes. Each call goes on with the next stream, so none looks at them all."""
        while self._by_stream:
            stream, uses = next(iter(self._by_stream.items()))
            while uses and history.includes(uses[0].operation.clock):
                self._drop_first(uses)
            if uses:
                self._by_stream.move_to_end(stream)
                return
            del self._by_stream[stream]

    def _drop_first(self, uses: deque[_Use]) -> None:
        self.discard(uses.popleft())

    def discard(self, use: _Use) -> None:
        self._by_kind[use.kind].discard(use)


class StreamRaceCheck(rt.Observer):
    def __init__(self, collector: Collector, timeline: Timeline) -> None:
        self._collector, self._timeline = collector, timeline
        self._lock = threading.RLock()
        self._uses: defaultdict[int, _Uses] = defaultdict(_Uses)  # by an allocation's address
        self._handoffs = Handoffs()

    def released(self, allocation: rt.Allocation) -> None:
        self._uses.pop(allocation.address, None)

    def finished(self, work: rt.Work, error: rt.CudaError | None) -> None:
        operation = self._timeline.operations.get(work)
        if operation is None:
            return
        if isinstance(work, ValueWait):
            self._note_handoff(work, operation)
        uses = [_Use(operation, access) for whole in operation.accesses for access in _parts(whole)]
        if not uses:
            return
        history = self._timeline.history()
        with self._lock:
            places = [(self._uses[use.access.memory.address], use) for use in uses]
            pairs = [(earlier, use) for known, use in places for earlier in known.concurrent_with(use)]
            for known, use in places:
                known.forget(history)
                known.add(use)
        # A kernel that polls a flag which another stream sets has synchronised with that stream by itself.
        partners = {one.operation.stream for one, other in pairs if _waits_for(one, other) or _waits_for(other, one)}
        clocks = [operation.clock, operation.host_clock]
        for earlier, use in pairs:
            if self._handoffs.order(earlier.operation.clock, clocks):
                continue
            if earlier.operation.stream not in partners and (overlap := _conflict(earlier.access, use.access)):
                self._report(earlier, use, overlap)
                if use.repeats(earlier):  # or each turn of a loop over streams would be compared with all the others
                    with self._lock:
                        self._uses[use.access.memory.address].discard(earlier)

    def _note_handoff(self, wait: ValueWait, operation: Operation) -> None:
        """Work that another thread has not ended yet may have written the word too."""
        with scheduler.lock:
            unfinished = [work for work in scheduler.running if _may_write(work, wait.span)]
        with self._lock:
            writers = self._uses[wait.allocation.address].writers_for(wait)
            writers += filter(None, map(self._timeline.operations.get, unfinished))
            self._handoffs.add(operation.clock, (each for one in writers for each in (one.clock, one.host_clock)))

    def _report(self, earlier: _Use, later: _Use, overlap: Overlap) -> None:
        memory = later.access.memory
        first = later.describe().replace("another", "one")
        message = (
            f"{first} {later.access.verb} byte {overlap.address - memory.address} of {memory}, "
            f"which {earlier.describe()} {earlier.access.verb}, and nothing orders them"
        )
        lines = later.lines(overlap.other_mark) + earlier.lines(overlap.mark)
        kernel = later.operation.kernel or earlier.operation.kernel
        advice = _UPLOAD_ADVICE if earlier.operation.outlasts_call else _ADVICE
        self._collector.add(Finding("stream-race", message, lines, memory.allocation_site(), advice, kernel), lines)


def _may_write(work: rt.Work, word: rt.Span) -> bool:
    return isinstance(work, rt.KernelLaunch) or any(span.overlaps(word) for span in work.writes)


def _parts(access: MemoryAccess) -> list[MemoryAccess]:
    """Separates strong from plain accesses, so that streams which share only counters and flags are not compared."""
    parts = (access.only(strong=is_strong) for is_strong in (False, True) if len(access.runs))
    return [access._replace(runs=runs) for runs in parts if len(runs)]


def _waits_for(waiter: _Use, writer: _Use) -> bool:
    return (
        waiter.operation.polls
        and writer.access.writes
        and first_overlap(waiter.access.only(strong=True), writer.access.runs) is not None
    )


def _conflict(one: MemoryAccess, other: MemoryAccess) -> Overlap | None:
    same_flags = [start for start, value in one.flags().items() if other.flags().get(start) == value]
    if same_flags:
        one = one._replace(runs=one.runs[~np.isin(one.runs[:, 0], same_flags)])
    return first_overlap(one.only(strong=False), other.runs) or first_overlap(one.runs, other.only(strong=False))
