"""Stream capture: work becomes nodes and events become edges. A stream hands them over while it has a `capture`."""

from __future__ import annotations

from collections.abc import Mapping

from fakecuda._runtime.code.launch_attributes import LaunchAttribute, Value
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.graphs.edges import PLAIN_EDGE, EdgeData, Port
from fakecuda._runtime.graphs.graph import Graph, Node, Operation
from fakecuda._runtime.graphs.operations import (
    KernelOperation,
    RecordOperation,
    StrayFillOperation,
    WaitOperation,
    operation_of,
)
from fakecuda._runtime.revision import revise
from fakecuda._runtime.state import handles, state, this_thread
from fakecuda._runtime.streams.capture_modes import CaptureMode
from fakecuda._runtime.streams.events import Event
from fakecuda._runtime.streams.streams import Stream
from fakecuda._runtime.streams.work import Work

_PROGRAMMATIC_EDGE = EdgeData(Port.TRIGGER, is_programmatic=True)


class Capture:
    def __init__(self, origin: Stream, graph: Graph | None, dependencies: Mapping[Node, EdgeData], mode: int) -> None:
        if origin.is_default:
            raise CudaError(Code.STREAM_CAPTURE_UNSUPPORTED, "the default stream cannot be captured")
        if origin.capture is not None or (graph is not None and graph.is_being_captured):
            raise CudaError(Code.ILLEGAL_STATE, "the stream or the graph is already in a capture")
        self.handle = handles.new_number()
        self.origin = origin
        self.graph = graph or Graph()
        self.graph.check_owns(dependencies)
        self.graph.is_being_captured = True
        self.owns_graph = graph is None
        self.mode = mode
        self.thread = this_thread.identity
        self.is_invalidated = False
        self.frontiers: dict[Stream, dict[Node, EdgeData]] = {}  # what each stream's next node will depend on
        self.reported: dict[Stream, object] = {}  # the arrays that a façade last gave the program pointers into
        self._join(origin, dependencies)
        state.captures[self] = None
        revise()
        state.update_loan_brokers()

    def _join(self, stream: Stream, dependencies: Mapping[Node, EdgeData]) -> None:
        self.frontiers.setdefault(stream, {}).update(dependencies)
        stream.capture = self

    def add_work(self, stream: Stream, work: Work) -> None:
        self.add(stream, operation_of(work, stream))

    @property
    def has_ended(self) -> bool:
        return not self.frontiers

    def check(self) -> None:
        if self.is_invalidated:
            raise CudaError(Code.STREAM_CAPTURE_INVALIDATED, "an earlier call has invalidated the capture")

    def invalidate(self, code: Code, detail: str) -> CudaError:
        self.is_invalidated = True
        return CudaError(code, detail)

    def add(self, stream: Stream, operation: Operation) -> None:
        self.check()
        edges = {
            source: data if data.fits(source.type, operation.node_type) else PLAIN_EDGE
            for source, data in self.frontiers[stream].items()
        }
        self.frontiers[stream] = {self.graph.add(operation, edges): PLAIN_EDGE}

    def amend_launch(self, stream: Stream, attributes: Mapping[int, Value]) -> None:
        """Give the kernel that was just captured the attributes of its launch."""
        (node,) = self.frontiers[stream]
        kernel, overlap = node.operation, _PROGRAMMATIC_EDGE
        assert isinstance(kernel, KernelOperation)
        node.operation = kernel.with_attributes({**kernel.attributes, **attributes})
        may_overlap = attributes.get(LaunchAttribute.PROGRAMMATIC_STREAM_SERIALIZATION)
        for source in node.dependencies if may_overlap else ():
            if overlap.fits(source.type, node.type):
                source.dependents[node] = node.dependencies[source] = overlap

    def update_frontier(self, stream: Stream, dependencies: Mapping[Node, EdgeData], replaces: bool) -> None:
        self.check()
        self.graph.check_owns(dependencies)
        if replaces:
            self.frontiers[stream].clear()
        self._join(stream, dependencies)

    def record(self, event: Event, stream: Stream) -> None:
        self.check()
        event.capture, event.nodes = self, dict(self.frontiers[stream])

    def make_programmatic(self, event: Event) -> None:
        """The event was just recorded by a kernel's launch, and stands for its trigger."""
        event.nodes = dict.fromkeys(event.nodes, _PROGRAMMATIC_EDGE)

    def add_stray_fill(self, stream: Stream, detail: str) -> None:
        self.add(stream, StrayFillOperation(detail))

    def add_record_node(self, event: Event, stream: Stream) -> None:
        self.add(stream, RecordOperation(event))

    def add_wait_node(self, event: Event, stream: Stream) -> None:
        self.add(stream, WaitOperation(event))

    def wait(self, stream: Stream, dependencies: Mapping[Node, EdgeData]) -> None:
        """`stream` waits for an event of this capture, and so becomes part of it."""
        self.check()
        if stream.is_default:
            raise self.invalidate(Code.STREAM_CAPTURE_IMPLICIT, "the default stream cannot join a capture")
        if (other := stream.capture or self) is not self:
            other.is_invalidated = True
            raise self.invalidate(Code.STREAM_CAPTURE_MERGE, "the event belongs to another capture")
        self._join(stream, dependencies)

    def end(self, stream: Stream) -> Graph:
        if stream is not self.origin:
            raise self.invalidate(Code.STREAM_CAPTURE_UNMATCHED, "the capture began in another stream")
        has_wrong_thread = self.mode != CaptureMode.RELAXED and self.thread is not this_thread.identity
        loose_ends = self._loose_ends()
        self.abandon()
        if has_wrong_thread:
            raise CudaError(Code.STREAM_CAPTURE_WRONG_THREAD, "another thread began the capture")
        self.check()
        if loose_ends:
            detail = f"the stream does not wait for {loose_ends[0].operation}, which was captured in another"
            raise CudaError(Code.STREAM_CAPTURE_UNJOINED, detail)
        return self.graph

    def _loose_ends(self) -> list[Node]:
        joined: set[Node] = set()
        pending = list(self.frontiers[self.origin])
        while pending:
            if (node := pending.pop()) not in joined and self._has_added(node):
                joined.add(node)
                pending += node.dependencies
        ends = (node for frontier in self.frontiers.values() for node in frontier)
        return [node for node in ends if node not in joined and self._has_added(node)]

    def _has_added(self, node: Node) -> bool:
        return node.handle > self.handle

    def abandon(self) -> None:
        for stream in self.frontiers:
            stream.capture = None
        self.frontiers.clear()
        state.captures.pop(self, None)
        self.graph.is_being_captured = False
        state.update_loan_brokers()
