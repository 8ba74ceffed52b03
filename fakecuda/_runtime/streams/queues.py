"""The queues of all streams: which work is ready, and what it means to run it and to end it."""

from __future__ import annotations

import itertools
import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from threading import get_ident
from time import perf_counter
from typing import TYPE_CHECKING

from fakecuda._runtime.errors import CudaError
from fakecuda._runtime.memory.host_access import device_access, enter_device, leave_device
from fakecuda._runtime.memory.host_pages import registrations, run_on_registered_memory
from fakecuda._runtime.streams.work import DONE, Progress, Work

if TYPE_CHECKING:
    from fakecuda._runtime.observers import Observer
    from fakecuda._runtime.streams.streams import Stream


class Queues:
    has_native_callers = False  # if so, threads that Python does not know of may hold device pointers too

    def __init__(self, observers: list[Observer]) -> None:
        self._observers = observers
        # One lock guards all of the runtime's state. It is never held while work runs or while a thread waits.
        self.lock = threading.RLock()
        self.changed = threading.Condition(self.lock)
        # The streams that have work queued, each with the serial number of its latest, and in that order.
        self.busy: OrderedDict[Stream, int] = OrderedDict()
        self.running: dict[Work, None] = {}  # claimed at some time, and not ended
        self.waiters: set[int] = set()  # the native ids of the host threads that sleep until work ends
        self.has_background = False
        self.shared_allocations = 0  # how many other processes can reach too
        self._serials = itertools.count(1)

    def enqueue(self, stream: Stream, work: Work) -> None:
        """The caller holds the lock."""
        busy = self.busy
        if busy and (implied := self.implied_waits(stream)):
            work.waits = [*work.waits, *implied]
        work.submitted_at = perf_counter()
        work.serial = stream.serial = busy[stream] = next(self._serials)
        stream.queue += (work,)  # not a call, so Ctrl-C cannot leave a busy stream with no work
        busy.move_to_end(stream)

    def implied_waits(self, stream: Stream) -> list[Work]:
        """What the default stream's implicit synchronisation makes new work wait for. The caller holds the lock."""
        if not stream.is_default:
            default = stream.context.default_stream
            return [default.queue[-1]] if default.queue and not stream.flags else []
        waits = []
        for other in reversed(self.busy):
            if other.serial <= stream.serial:  # the default stream's own work already follows the rest
                break
            if stream.follows(other):
                waits.append(other.queue[-1])
        waits.reverse()
        return waits

    def claim(self, work: Work) -> None:
        """The caller holds the lock."""
        self.running[work] = None
        work.claimed_by = get_ident()

    def start_early(self, work: Work) -> None:
        """It runs for a while before its turn, as part of the work that it waits for."""
        with self.lock:
            self.running[work] = None
        self._announce(work)

    def _announce(self, work: Work) -> None:
        work.started = True
        for observer in self._observers:
            observer.starting(work)
        work.started_at = perf_counter()

    def heads(self) -> list[Work]:
        """The first work of every stream that has any. The caller holds the lock."""
        return [stream.queue[0] for stream in self.busy]

    def startable_heads(self) -> list[Work]:
        """Those of the heads that wait for no other stream. The caller holds the lock."""
        return [work for work in self.heads() if work.is_startable]

    @property
    def is_locked_by_caller(self) -> bool:
        """True in a finaliser that the garbage collector runs in the middle of the runtime's own code."""
        try:
            self.changed.notify(0)  # only the lock's owner may
        except RuntimeError:
            return False
        return True

    @property
    def caller_is_running_work(self) -> bool:
        """True in a host function, or in a finaliser that interrupts work. Waiting there would never end."""
        return bool(self.running) and any(work.runs_on(get_ident()) for work in list(self.running))

    def tails(self) -> list[Work]:
        """The last work of every stream that has any."""
        if not self.busy:
            return []
        with self.lock:
            return [stream.queue[-1] for stream in self.busy]

    def keep_alive(self, memory: object) -> None:
        """Hold on to memory that was just unmapped, while work that could already see it is running."""
        with self.lock:
            for work in self.running:
                work.held += (memory,)

    def cancel(self, goals: Iterable[Work]) -> None:
        """Drop the work that is queued in the goals' streams. What is running stops at the end of its slice."""
        with self.lock:
            for goal in goals:
                for work in goal.stream.queue:
                    work.cancelled = True

    def needed_by(self, goals: Iterable[Work]) -> Iterator[Work]:
        """The unclaimed work that can run and that the goals need, the last goal's first.

        The caller holds the lock for each step. Work that it has not ended by the next step is passed over, and so is
        all that waits for it.
        """
        pending = list(goals)
        expanded: set[Work] = set()
        blocked: set[Stream] = set()
        while pending:
            stream = pending[-1].stream
            if pending[-1].done or stream in blocked:
                pending.pop()
                continue
            head = stream.queue[0]
            if head.waits and head not in expanded:
                expanded.add(head)
                pending += head.waits
                continue
            if not head.claimed_by and (not head.waits or head.is_startable):
                yield head
            if not head.done:
                blocked.add(stream)

    def step(self, work: Work, seconds: float) -> Progress:
        """Give claimed work a slice of time, and take it off its queue if it has ended."""
        error, rights = None, enter_device()
        try:
            if work.always_runs or not (work.cancelled or work.stream.context.fault):
                try:
                    if not work.started:
                        self._announce(work)
                    progress = run_on_registered_memory(work, seconds) if registrations else work.run(seconds)
                    if progress is not DONE and not work.cancelled:
                        return progress
                except CudaError as failure:
                    error = failure
            self._finish(work, error)
            return DONE
        finally:
            leave_device(rights)

    def abort(self, work: Work, error: CudaError | None) -> None:
        """End claimed work where it is."""
        with device_access():
            self._finish(work, error)

    def _finish(self, work: Work, error: CudaError | None) -> None:
        if work.done:
            return
        stream = work.stream
        try:
            # A GPU would have started it as soon as it could, and events must tell that time.
            begin = max(work.submitted_at, stream.idle_since)
            for earlier in work.waits:
                begin = max(begin, earlier.ended_at)
            stream.idle_since = work.ended_at = begin + (work.started_at and perf_counter() - work.started_at)
            if error is not None:
                stream.context.fail(error)
            if self._observers and work.started:
                for observer in self._observers:
                    observer.finished(work, error)
        finally:
            with self.lock:
                # There is no call among these changes, so Ctrl-C cannot come between them.
                if stream.queue[-1] is work:
                    del self.busy[stream]
                del stream.queue[0], self.running[work]
                work.done = True
                if self.waiters or self.has_background:
                    self.changed.notify_all()
            work.waits = work.held = ()
            work.close()
