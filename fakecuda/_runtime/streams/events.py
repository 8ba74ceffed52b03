"""An event: a point in a stream, or during a capture a set of nodes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.state import handles, observers, scheduler
from fakecuda._runtime.streams.capture_modes import refuse_unsafe_call

if TYPE_CHECKING:
    from fakecuda._runtime.context.contexts import Context
    from fakecuda._runtime.graphs.edges import EdgeData
    from fakecuda._runtime.graphs.graph import Node
    from fakecuda._runtime.ipc.records import Record, Records
    from fakecuda._runtime.streams.capture import Capture
    from fakecuda._runtime.streams.streams import Stream
    from fakecuda._runtime.streams.work import Marker

EVENT_BLOCKING_SYNC, EVENT_DISABLE_TIMING, EVENT_INTERPROCESS = 1, 2, 4


def capture_for_external_event(stream: Stream) -> Capture:
    if stream.capture is None:
        raise CudaError(Code.ILLEGAL_STATE, "the external flag is for a stream that is being captured")
    return stream.capture


class Event(Handled):
    noun = "an event"

    marker: Marker | None = None  # the latest record outside a capture
    records: Records | None = None  # if other processes share it
    capture: Capture | None = None  # the one that it was last recorded in
    nodes: Mapping[Node, EdgeData]  # what it stands for there

    def __init__(self, context: Context, flags: int = 0) -> None:
        context.check()
        if flags & ~(EVENT_BLOCKING_SYNC | EVENT_DISABLE_TIMING | EVENT_INTERPROCESS):
            raise invalid_value(f"{flags:#x} is not a set of event flags")
        if flags & EVENT_INTERPROCESS and not flags & EVENT_DISABLE_TIMING:
            raise invalid_value("an interprocess event must also disable timing")
        self.context = context
        self.flags = flags
        handles.add(self)

    def record(self, stream: Stream, *, is_external: bool = False) -> None:
        """With `is_external`, a capture gets a node that records the event at each launch."""
        self.context.check()
        stream.refuse_implicit_wait()
        if is_external:
            capture_for_external_event(stream).add_record_node(self, stream)
        elif stream.capture is not None:
            stream.capture.record(self, stream)
            return
        else:
            self._mark(stream)
        self.capture = None

    def _mark(self, stream: Stream) -> None:
        if stream.context is not self.context:
            raise CudaError(Code.INVALID_HANDLE, "the event and the stream belong to different contexts")
        if observers:
            stream.announce_implicit_order()
            for observer in observers:
                observer.recorded(self, stream)
        self.marker = stream.mark()
        if self.records is not None:
            self.share_record()

    def share_record(self) -> None:
        if self.records is not None and self.marker is not None:
            self.records.add(self.marker)
            for observer in observers:  # another process may wait for it and then tell this one, which none can see
                observer.ordered(self, None)

    def foreign_record(self) -> Record | None:
        """The latest record, if another process made it. It then takes the place of the marker."""
        if self.records is None or (record := self.records.foreign()) is None:
            return None
        self.marker = None
        return record

    def refuse_capture(self, invalidates: bool = True) -> None:
        """For a call that needs the event to be a point in a stream."""
        if (capture := self.capture) is not None:
            capture.is_invalidated |= invalidates
            code = Code.INVALID_VALUE if capture.has_ended else Code.CAPTURED_EVENT
            raise CudaError(code, "the event was last recorded during a capture, where it is only an edge")

    def synchronize(self) -> None:
        self.refuse_capture()
        refuse_unsafe_call()
        if (record := self.foreign_record()) is not None:
            record.wait()
        elif self.marker is not None:
            scheduler.wait([self.marker])
        self.context.host_has_waited(self)

    def query(self) -> bool:
        self.refuse_capture()
        refuse_unsafe_call()
        return self._is_reached()

    def _is_reached(self) -> bool:
        self.context.check()
        if (record := self.foreign_record()) is not None and not record.poll():
            return False
        if self.marker is not None and not scheduler.query(self.marker):
            return False
        self.context.host_has_waited(self)
        return True

    def milliseconds_since(self, start: Event) -> float:
        for event in (start, self):
            event.refuse_capture(invalidates=False)
        self.context.check()
        if start.marker is None or self.marker is None:
            raise CudaError(Code.INVALID_HANDLE, "both events must have been recorded")
        if (start.flags | self.flags) & EVENT_DISABLE_TIMING:
            raise CudaError(Code.INVALID_HANDLE, "an event was created with timing disabled")
        if start.context is not self.context:
            raise CudaError(Code.INVALID_HANDLE, "the events belong to different contexts")
        if not (start._is_reached() & self._is_reached()):
            raise CudaError(Code.NOT_READY, "an event has not been reached yet: synchronise with it first")
        return (self.marker.ended_at - start.marker.ended_at) * 1e3

    def destroy(self) -> None:
        handles.remove(self)
