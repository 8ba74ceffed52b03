"""Stream capture: work becomes nodes, events become edges, and calls that a graph cannot hold are refused."""

from __future__ import annotations

import functools
import threading
import weakref
from collections.abc import Mapping

from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.graphs.graph import PLAIN_EDGE, EdgeData, Graph, Node, Operation, Port
from fakecuda._runtime.graphs.operations import KernelOperation, operation_of
from fakecuda._runtime.state import handles, state
from fakecuda._runtime.streams.streams import Event, Stream
from fakecuda._runtime.streams.work import Work

GLOBAL, THREAD_LOCAL, RELAXED = range(3)  # the modes of a capture


class _ThreadMode(threading.local):
    mode = GLOBAL


thread_mode = _ThreadMode()


class Capture:
    def __init__(self, origin: Stream, graph: Graph | None, dependencies: Mapping[Node, EdgeData], mode: int) -> None:
        if origin.is_default:
            raise CudaError(Code.STREAM_CAPTURE_UNSUPPORTED, "the default stream cannot be captured")
        if origin in captures or (graph is not None and graph.is_being_captured):
            raise CudaError(Code.ILLEGAL_STATE, "the stream or the graph is already in a capture")
        self.handle = handles.new_number()
        self.origin = origin
        self.graph = graph or Graph()
        self.graph.check_owns(dependencies)
        self.graph.is_being_captured = True
        self.owns_graph = graph is None
        self.mode = mode
        self.thread = threading.get_ident()
        self.is_invalidated = False
        self.frontiers: dict[Stream, dict[Node, EdgeData]] = {}  # what each stream's next node will depend on
        self.reported: dict[Stream, object] = {}  # the arrays that cudaStreamGetCaptureInfo last pointed at
        self._join(origin, dependencies)
        state.captures[self] = None

    def _join(self, stream: Stream, dependencies: Mapping[Node, EdgeData]) -> None:
        self.frontiers.setdefault(stream, {}).update(dependencies)
        captures[stream] = self
        stream.capture = functools.partial(self._add_work, stream)

    def _add_work(self, stream: Stream, work: Work) -> None:
        self.add(stream, operation_of(work, stream))

    def check(self) -> None:
        if self.is_invalidated:
            raise CudaError(Code.STREAM_CAPTURE_INVALIDATED, "an earlier call has invalidated the capture")

    def spoil(self, status: int, detail: str) -> CudaError:
        self.is_invalidated = True
        return CudaError(Code(status), detail)

    def add(self, stream: Stream, operation: Operation) -> None:
        self.check()
        edges = {
            source: data if data.fits(source.type, operation.node_type) else PLAIN_EDGE
            for source, data in self.frontiers[stream].items()
        }
        self.frontiers[stream] = {self.graph.add(operation, edges): PLAIN_EDGE}

    def amend_launch(self, stream: Stream, priority: int | None, hints: dict[int, bytes], may_overlap: bool) -> None:
        """Give the kernel that was just captured the attributes of its launch."""
        (node,) = self.frontiers[stream]
        kernel, overlap = node.operation, EdgeData(Port.TRIGGER, is_programmatic=True)
        assert isinstance(kernel, KernelOperation)
        priority = kernel.priority if priority is None else priority
        node.operation = kernel.with_attributes(kernel.is_cooperative, priority, hints)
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
        captured_events[event] = self, dict(self.frontiers[stream])

    def wait(self, stream: Stream, dependencies: Mapping[Node, EdgeData]) -> None:
        """`stream` waits for an event of this capture, and so becomes part of it."""
        self.check()
        if stream.is_default:
            raise self.spoil(Code.STREAM_CAPTURE_IMPLICIT, "the default stream cannot join a capture")
        if (other := captures.get(stream, self)) is not self:
            other.is_invalidated = True
            raise self.spoil(Code.STREAM_CAPTURE_MERGE, "the event belongs to another capture")
        self._join(stream, dependencies)

    def end(self, stream: Stream) -> Graph:
        if stream is not self.origin:
            raise self.spoil(Code.STREAM_CAPTURE_UNMATCHED, "the capture began in another stream")
        has_wrong_thread = self.mode != RELAXED and self.thread != threading.get_ident()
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
            del captures[stream]
        self.frontiers.clear()
        state.captures.pop(self, None)
        self.graph.is_being_captured = False


captures: dict[Stream, Capture] = {}
captured_events: weakref.WeakKeyDictionary[Event, tuple[Capture, dict[Node, EdgeData]]] = weakref.WeakKeyDictionary()


def _active() -> set[Capture]:
    return set(captures.values()) if captures else set()


def blocking_captures(stream: Stream) -> list[Capture]:
    """Those that work in the default stream would have to wait for."""
    return [capture for other, capture in list(captures.items()) if stream.is_default and stream.follows(other)]


def _refuse(spoilt: list[Capture], status: int, detail: str) -> None:
    errors = [capture.spoil(status, detail) for capture in spoilt]
    if errors:
        raise errors[0]


def stream_for_work(stream: Stream) -> Stream:
    if captures:
        detail = "the default stream would wait for a stream that is being captured"
        _refuse(blocking_captures(stream), Code.STREAM_CAPTURE_IMPLICIT, detail)
    return stream


def uncaptured_stream(stream: Stream) -> Stream:
    """For a call that waits for the stream, or that no node can stand for."""
    stream_for_work(stream)
    if (capture := captures.get(stream)) is not None:
        capture.check()
        raise capture.spoil(Code.STREAM_CAPTURE_UNSUPPORTED, "the stream is being captured")
    return stream


def refuse_waiting_for(context: Context) -> None:
    inside = [capture for capture in _active() if capture.origin.context is context]
    _refuse(inside, Code.STREAM_CAPTURE_UNSUPPORTED, "a stream of the device is being captured")


def refuse_unsafe_call() -> None:
    """For calls whose effect a replay of the graph would silently lack, such as cudaMalloc."""
    if not captures or thread_mode.mode == RELAXED:
        return
    strict = [
        capture
        for capture in _active()
        if (capture.mode != RELAXED and capture.thread == threading.get_ident())
        or capture.mode == thread_mode.mode == GLOBAL
    ]
    _refuse(strict, Code.STREAM_CAPTURE_UNSUPPORTED, "only a relaxed capture allows this call")


def refuse_captured_event(event: Event, spoils: bool = True) -> None:
    if event in captured_events:
        capture, _ = captured_events[event]
        status = Code.CAPTURED_EVENT if capture.frontiers else Code.INVALID_VALUE
        capture.is_invalidated |= spoils
        raise CudaError(status, "the event was last recorded during a capture, where it is only an edge")
