"""Happens-before among the operations of streams, by vector clocks.

The host's threads share one clock, since the locks and joins that order them cannot be seen.
"""

from __future__ import annotations

import itertools
import threading
from collections import OrderedDict
from typing import NamedTuple
from weakref import WeakKeyDictionary, WeakSet

from fakecuda import _runtime as rt
from fakecuda._checker.reporting.callers import Caller, caller
from fakecuda._checker.tracking.clocks import START, Clock
from fakecuda._checker.tracking.footprints import MemoryAccess
from fakecuda._runtime.streams.values import ValueWait, ValueWrite

_HOST = 0  # the host's number in a clock; streams follow


class Operation:
    """A piece of work, with its place in the order."""

    def __init__(self, work: rt.Work, call: Caller, clock: Clock, host_clock: Clock, serial: int) -> None:
        self.name = str(work) if isinstance(work, rt.KernelLaunch) else f"a {work.name}"
        self.kernel = work.name if isinstance(work, rt.KernelLaunch) else None
        self.stream, self.is_in_default_stream = work.stream.handle, work.stream.is_default
        self.call, self.clock, self.host_clock = call, clock, host_clock
        self.serial = serial  # in the order of submission
        self.accesses: list[MemoryAccess] = []  # known once it has ended
        self.parent: Operation | None = None  # the conditional node whose body it is in
        self.polls = isinstance(work, ValueWait)
        self.value = work.value if isinstance(work, ValueWrite) else None
        self.needs_footprint = False
        self.outlasts_call = work.outlasts_call
        self.was_disturbed = False  # a finding says that the host changed its memory

    def follows(self, other: Operation) -> bool:
        if self.clock.includes(other.clock) or self.host_clock.includes(other.clock):
            return True
        return other.parent is not None and self.follows(other.parent)


class Point(NamedTuple):
    """A place in a stream that has no work, or in the host's program."""

    call: Caller
    clock: Clock
    host_clock: Clock
    serial: int


class Timeline(rt.Observer):
    def __init__(self) -> None:
        self.operations: WeakKeyDictionary[rt.Work, Operation] = WeakKeyDictionary()
        self.serials = itertools.count()
        self._lock = threading.RLock()
        self._host = START
        self._clocks: WeakKeyDictionary[rt.Stream | rt.Event, Clock] = WeakKeyDictionary()
        self._actors = itertools.count(_HOST + 1)
        self._unfinished: OrderedDict[rt.Work, Operation] = OrderedDict()
        self._started: WeakSet[rt.Work] = WeakSet()
        # By their handles, since a stream may be destroyed before anything has waited for its work.
        self._unawaited_streams: set[int] = set()
        self._last_concurrent = -1  # the serial of the latest operation that another stream's may overlap
        self._unawaited_ends: dict[rt.Stream, Clock] = {}  # what the wait inside a call that is under way includes
        self.has_value_waits = False

    def submitted(self, work: rt.Work) -> None:
        stream, call = work.stream, caller()
        with self._lock:
            head = next(iter(stream.queue), None)
            parent = self.operations.get(head) if head and head.claimed_by == threading.get_ident() else None
            if parent is not None and head is not None and head.name.startswith("launches"):  # from the device
                self.operations[work] = Operation(work, parent.call, parent.clock, parent.host_clock, parent.serial)
                return
            clock = self._clocks.get(stream, START)
            if work.outlasts_call:
                self._unawaited_ends[stream] = clock
            self.has_value_waits |= isinstance(work, ValueWait)
            clock = self._clocks[stream] = clock.after_step(self._actor(clock))
            operation = Operation(work, call, clock, self._host, next(self.serials))
            if stream.parent is not None and (parent := self.operations.get(stream.parent)) is not None:
                operation.parent, operation.call = parent, parent.call
            self.operations[work] = self._unfinished[work] = operation
            self._unawaited_streams.add(stream.handle)
            if len(self._unawaited_streams) > 1:
                self._last_concurrent = operation.serial

    def point_in(self, stream: rt.Stream | None) -> Point:
        """At its present end."""
        call = caller()
        with self._lock:
            clock = START
            if stream is not None:
                clock = self._clocks.get(stream, START)
                clock = self._clocks[stream] = clock.after_step(self._actor(clock))
            return Point(call, clock, self._host, next(self.serials))

    def _actor(self, clock: Clock) -> int:
        """The number of the stream whose latest clock this is."""
        return next(self._actors) if clock is START else clock.maker

    def starting(self, work: rt.Work) -> None:
        with self._lock:
            if work in self._unfinished:
                self._started.add(work)

    def finished(self, work: rt.Work, error: rt.CudaError | None) -> None:
        with self._lock:
            self._unfinished.pop(work, None)
            self._started.discard(work)

    def recorded(self, event: rt.Event, stream: rt.Stream) -> None:
        self._clocks[event] = self._clocks.get(stream, START)

    def ordered(self, before: rt.Stream | rt.Event, after: rt.Stream | None) -> None:
        with self._lock:
            awaited = self._clocks.get(before, START)
            if after is None and isinstance(before, rt.Stream) and before in self._unawaited_ends:
                self._host = self._host.after_waiting(_HOST, self._unawaited_ends.pop(before))
            elif after is None:
                self._host = self._host.after_waiting(_HOST, awaited)
                if isinstance(before, rt.Stream):
                    self._unawaited_streams.discard(before.handle)
            elif not self._host.includes(awaited):
                clock = self._clocks.get(after, START)
                self._clocks[after] = clock.after_waiting(self._actor(clock), awaited)

    def _oldest_unfinished(self) -> Operation | None:
        while self._unfinished and next(iter(self._unfinished)).done:
            self._unfinished.popitem(last=False)
        return next(iter(self._unfinished.values()), None)

    def history(self) -> Clock:
        """A clock that happens before all work that is queued or yet to come."""
        with self._lock:
            oldest = self._oldest_unfinished()
            return oldest.host_clock if oldest else self._host

    def has_concurrent_work(self, operation: Operation) -> bool:
        """Whether work that another stream has been given so far, on any device, may overlap it."""
        return self._last_concurrent >= operation.serial

    def has_work_before(self, serial: int) -> bool:
        with self._lock:
            oldest = self._oldest_unfinished()
            return oldest is not None and oldest.serial < serial

    def running(self) -> list[rt.Work]:
        with self._lock:
            return [work for work in self._started if not work.done]
