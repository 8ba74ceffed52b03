"""A stream: it queues work, or hands it to a capture."""

from __future__ import annotations

import itertools
from collections import deque
from typing import TYPE_CHECKING

from fakecuda._runtime.errors import Code, invalid_value
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.revision import revise
from fakecuda._runtime.state import handles, observers, scheduler, state
from fakecuda._runtime.streams.capture_modes import refuse_during, refuse_unsafe_call
from fakecuda._runtime.streams.events import Event, capture_for_external_event
from fakecuda._runtime.streams.work import Marker, Work

if TYPE_CHECKING:
    from fakecuda._hardware import DeviceProfile
    from fakecuda._runtime.code.launch_attributes import Value
    from fakecuda._runtime.context.contexts import Context
    from fakecuda._runtime.memory.allocations import Allocation
    from fakecuda._runtime.streams.capture import Capture

STREAM_NON_BLOCKING = 1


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
        self.attributes: dict[int, Value] = {}  # those that the program has set, but for the priority
        self.is_default = is_default
        handles.add(self)
        self.queue: deque[Work] = deque()
        self.capture: Capture | None = None  # while set, it gets the work in place of the queue
        self.destroyed = False
        context.streams[self.handle] = self
        if context.gate is not None:
            self.wait_stream(context.gate)

    def follows(self, other: Stream) -> bool:
        """Whether new work here waits for the other's: the default stream's implicit synchronisation."""
        return self.is_default != other.is_default and self.context is other.context and not self.flags | other.flags

    def submit(self, work: Work, may_block: bool = True) -> None:
        """`may_block` is false for a graph's nodes, since CUDA_LAUNCH_BLOCKING waits for a graph as a whole."""
        if self.context.error is not None:
            self.context.check()
        if state.captures:
            self.refuse_implicit_wait()
            if self.capture is not None:
                self.capture.add_work(self, work)
                return
        child_grids = work.child_grids() if work.has_child_grids else None
        if observers:
            work.stream = self
            self.announce_implicit_order()
            for observer in observers:
                observer.submitted(work)
        scheduler.submit(self, work)
        if child_grids is not None:
            self.submit(child_grids, may_block)
        elif state.blocks_launches and work.is_kernel and may_block:
            self.wait_until_idle()

    def blocking_captures(self) -> list[Capture]:
        """Those that work in the default stream would have to wait for."""
        captures = list(state.captures) if self.is_default else []
        return [capture for capture in captures if any(map(self.follows, list(capture.frontiers)))]

    def refuse_implicit_wait(self) -> None:
        if state.captures:
            detail = "the default stream would wait for a stream that is being captured"
            refuse_during(self.blocking_captures(), Code.STREAM_CAPTURE_IMPLICIT, detail)

    def refuse_capture(self) -> None:
        """For a call that waits for the stream, or that no node can stand for."""
        self.refuse_implicit_wait()
        if self.capture is not None:
            self.capture.check()
            raise self.capture.invalidate(Code.STREAM_CAPTURE_UNSUPPORTED, "the stream is being captured")

    def announce_implicit_order(self) -> None:
        """Called whenever more is about to be ordered before the stream's end."""
        context = self.context
        others = context.activity.since_last_asked_by(self) if self.is_default else [context.default_stream]
        context.activity.note(self)
        for other, observer in itertools.product(filter(self.follows, others), observers):
            observer.ordered(other, self)

    def announce_allocation(self, allocation: Allocation) -> None:
        if observers:
            self.announce_implicit_order()
            for observer in observers:
                observer.allocated_in(allocation, self)

    def announce_free(self, allocation: Allocation) -> None:
        if observers:
            self.announce_implicit_order()
            for observer in observers:
                observer.freed_in(allocation, self)

    def mark(self, after: Work | None = None) -> Marker:
        marker = Marker()
        if after is not None:
            marker.waits = [after]
        scheduler.submit(self, marker)
        if len(self.queue) == 1 and not marker.waits:  # an idle GPU is there before the host can ask
            scheduler.settle([marker])
        return marker

    def wait_event(self, event: Event, *, is_external: bool = False) -> None:
        """In a capture it makes an edge, or with `is_external` a node that waits for the event at each launch."""
        self.context.check()
        if event.context.destroyed:  # a mere fault on the event's device is not this stream's error
            event.context.check()
        if is_external:
            capture_for_external_event(self).add_wait_node(event, self)
        elif event.capture is not None and not event.capture.has_ended:
            event.capture.wait(self, event.nodes)
        elif self.capture is None:
            event.refuse_capture()
            self.refuse_implicit_wait()
            self.follow(event)
        elif event.capture is not None:
            raise self.capture.invalidate(Code.INVALID_VALUE, "the event was last recorded in a capture that has ended")
        elif event.marker is not None:
            raise self.capture.invalidate(Code.STREAM_CAPTURE_ISOLATION, "the event was recorded outside the capture")

    def follow(self, event: Event) -> None:
        """Make later work wait for the event's latest record outside a capture."""
        if observers:
            self.announce_implicit_order()
            for observer in observers:
                observer.ordered(event, self)
        if (record := event.foreign_record()) is not None:
            scheduler.submit(self, record.waiting())
        elif event.marker is not None and not event.marker.done:
            self.mark(after=event.marker)

    def wait_stream(self, other: Stream) -> None:
        """Make later work here wait for what the other has been given so far."""
        event = Event(other.context)
        event.record(other)
        self.follow(event)

    def _goals(self) -> list[Work]:
        if not scheduler.busy:
            return []
        with scheduler.lock:
            own = [self.queue[-1]] if self.queue else []
            return own + scheduler.implied_waits(self) if self.is_default else own

    def synchronize(self) -> None:
        if state.captures:
            self.refuse_capture()
            refuse_unsafe_call()
        self.wait_until_idle()

    def wait_until_idle(self) -> None:
        """As part of another call, which a capture elsewhere allows."""
        if goals := self._goals():
            scheduler.wait(goals)
        if observers and self.is_default:
            self.announce_implicit_order()
        self.context.host_has_waited(self)

    def query(self) -> bool:
        """Whether all its work has ended."""
        self.context.check()
        self.refuse_capture()
        refuse_unsafe_call()
        answers = [scheduler.query(goal) for goal in self._goals()]
        if all(answers):
            self.wait_until_idle()
        return all(answers)

    def destroy(self) -> None:
        """Its queued work still runs."""
        if self.capture is not None and self.capture.origin is self:
            self.capture.abandon()
        self.destroyed = True
        handles.remove(self)
        revise()
        self.context.streams.pop(self.handle, None)
