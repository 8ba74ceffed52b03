"""Streams and events."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.state import handles, observers, scheduler, state
from fakecuda._runtime.streams.work import Marker, Work

if TYPE_CHECKING:
    from fakecuda._hardware import DeviceProfile
    from fakecuda._runtime.context.contexts import Context

STREAM_NON_BLOCKING = 1
EVENT_BLOCKING_SYNC, EVENT_DISABLE_TIMING, EVENT_INTERPROCESS = 1, 2, 4


def nearest_priority(priority: int, profile: DeviceProfile) -> int:
    least, greatest = profile.priority_range
    return max(greatest, min(least, priority))


class Stream(Handled):
    noun = "a stream"
    # On a GPU the registers that point at the barrier of a cooperative launch keep their value for later launches.
    has_grid_barrier = False
    parent: Work | None = None  # the running work that submits to it, and that lasts until this has ended
    serial = 0  # the scheduler's number for its latest work
    idle_since = 0.0  # when its latest work ended

    def __init__(self, context: Context, flags: int = 0, priority: int = 0, *, is_default: bool = False) -> None:
        context.check()
        if flags & ~STREAM_NON_BLOCKING:
            raise invalid_value(f"{flags:#x} is not a stream flag")
        self.context = context
        self.flags = flags
        self.priority = nearest_priority(priority, context.device.profile)
        self.is_default = is_default
        handles.add(self)
        self.queue: deque[Work] = deque()
        self.capture: Callable[[Work], None] | None = None  # while set, it gets the work in place of the queue
        self.destroyed = False
        context.streams[self.handle] = self

    def follows(self, other: Stream) -> bool:
        """Whether new work here waits for the other's: the default stream's implicit synchronisation."""
        return self.is_default != other.is_default and self.context is other.context and not self.flags | other.flags

    def submit(self, work: Work, may_block: bool = True) -> None:
        """`may_block` is false for a graph's nodes, since CUDA_LAUNCH_BLOCKING waits for a graph as a whole."""
        if self.context.error is not None:
            self.context.check()
        if self.capture is not None:
            self.capture(work)
            return
        child_grids = work.child_grids() if work.has_child_grids else None
        if observers:
            work.stream = self
            self._announce_implicit_order()
            for observer in observers:
                observer.submitted(work)
        scheduler.submit(self, work)
        if child_grids is not None:
            self.submit(child_grids, may_block)
        elif state.blocks_launches and work.is_kernel and may_block:
            self.synchronize()

    def _announce_implicit_order(self) -> None:
        """Called whenever more is about to be ordered before the stream's end."""
        context = self.context
        others = context.activity.since_last_asked_by(self) if self.is_default else [context.default_stream]
        context.activity.note(self)
        for other, observer in itertools.product(filter(self.follows, others), observers):
            observer.ordered(other, self)

    def _mark(self, after: Work | None = None) -> Marker:
        marker = Marker()
        if after is not None:
            marker.waits = [after]
        scheduler.submit(self, marker)
        if len(self.queue) == 1 and not marker.waits:  # an idle GPU is there before the host can ask
            scheduler.settle([marker])
        return marker

    def wait_event(self, event: Event) -> None:
        self.context.check()
        if observers:
            self._announce_implicit_order()
            for observer in observers:
                observer.ordered(event, self)
        if event.marker is not None and not event.marker.done:
            self._mark(after=event.marker)

    def wait_stream(self, other: Stream) -> None:
        """Make later work here wait for what the other has been given so far."""
        event = Event(other.context)
        event.record(other)
        self.wait_event(event)

    def _goals(self) -> list[Work]:
        if not scheduler.busy:
            return []
        with scheduler.lock:
            own = [self.queue[-1]] if self.queue else []
            return own + scheduler.implied_waits(self) if self.is_default else own

    def synchronize(self) -> None:
        if goals := self._goals():
            scheduler.wait(goals)
        if observers and self.is_default:
            self._announce_implicit_order()
        self.context.host_has_waited(self)

    def query(self) -> bool:
        """Whether all its work has ended."""
        self.context.check()
        answers = [scheduler.query(goal) for goal in self._goals()]
        if all(answers):
            self.synchronize()
        return all(answers)

    def destroy(self) -> None:
        """Its queued work still runs."""
        self.destroyed = True
        handles.remove(self)
        self.context.streams.pop(self.handle, None)


class Event(Handled):
    noun = "an event"

    def __init__(self, context: Context, flags: int = 0) -> None:
        context.check()
        if flags & ~(EVENT_BLOCKING_SYNC | EVENT_DISABLE_TIMING | EVENT_INTERPROCESS):
            raise invalid_value(f"{flags:#x} is not a set of event flags")
        if flags & EVENT_INTERPROCESS and not flags & EVENT_DISABLE_TIMING:
            raise invalid_value("an interprocess event must also disable timing")
        self.context = context
        self.flags = flags
        handles.add(self)
        self.marker: Marker | None = None  # the latest record

    def record(self, stream: Stream) -> None:
        self.context.check()
        if stream.context is not self.context:
            raise CudaError(Code.INVALID_HANDLE, "the event and the stream belong to different contexts")
        if observers:
            stream._announce_implicit_order()
            for observer in observers:
                observer.recorded(self, stream)
        self.marker = stream._mark()

    def synchronize(self) -> None:
        if self.marker is not None:
            scheduler.wait([self.marker])
        self.context.host_has_waited(self)

    def query(self) -> bool:
        self.context.check()
        if self.marker is not None and not scheduler.query(self.marker):
            return False
        self.context.host_has_waited(self)
        return True

    def milliseconds_since(self, start: Event) -> float:
        self.context.check()
        if start.marker is None or self.marker is None:
            raise CudaError(Code.INVALID_HANDLE, "both events must have been recorded")
        if (start.flags | self.flags) & EVENT_DISABLE_TIMING:
            raise CudaError(Code.INVALID_HANDLE, "an event was created with timing disabled")
        if start.context is not self.context:
            raise CudaError(Code.INVALID_HANDLE, "the events belong to different contexts")
        if not (start.query() & self.query()):
            raise CudaError(Code.NOT_READY, "an event has not been reached yet: synchronise with it first")
        return (self.marker.ended_at - start.marker.ended_at) * 1e3

    def destroy(self) -> None:
        handles.remove(self)
