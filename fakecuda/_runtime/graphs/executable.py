"""An instantiated graph: a private copy, in which only the nodes' parameters can change."""

from __future__ import annotations

import enum
import threading
from collections import Counter
from collections.abc import Iterable

from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.errors import Code, invalid_value, not_supported, unsupported
from fakecuda._runtime.graphs.allocations import Footprint
from fakecuda._runtime.graphs.conditionals import ConditionalOperation, check_conditionals
from fakecuda._runtime.graphs.edges import NodeType
from fakecuda._runtime.graphs.graph import Graph, Node, Operation, Ownership
from fakecuda._runtime.graphs.lanes import Lanes, Plan, mark
from fakecuda._runtime.graphs.updates import Change, Mismatch, graph_changes, node_changes
from fakecuda._runtime.graphs.user_objects import UserObject
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.state import handles, scheduler, state
from fakecuda._runtime.streams.capture_modes import refuse_unsafe_call
from fakecuda._runtime.streams.events import Event
from fakecuda._runtime.streams.host_functions import HostFunction
from fakecuda._runtime.streams.streams import Stream


class InstantiateFlags(enum.IntFlag):
    AUTO_FREE_ON_LAUNCH = 1
    UPLOAD = 2  # it needs a stream, so the caller takes it out and calls `upload`
    DEVICE_LAUNCH = 4
    USE_NODE_PRIORITY = 8


def _check_flags(flags: int) -> None:
    if flags & ~sum(InstantiateFlags) or flags & InstantiateFlags.UPLOAD:
        raise invalid_value(f"{flags:#x} is not a set of flags for instantiating a graph with no stream")
    if flags & InstantiateFlags.DEVICE_LAUNCH and flags & InstantiateFlags.AUTO_FREE_ON_LAUNCH:
        raise invalid_value("a graph that is launched from the device cannot free its memory on launch")
    if flags & InstantiateFlags.DEVICE_LAUNCH:
        raise unsupported("launching graphs from the device")


class Executable(Handled):
    noun = "an executable graph"
    stale_code = Code.INVALID_VALUE

    def __init__(self, source: Graph, flags: int) -> None:
        _check_flags(flags)
        refuse_unsafe_call()
        if source.ownership is not Ownership.PROGRAM:
            raise not_supported("a graph that belongs to a node cannot be instantiated")
        _check_has_no_executable(source)
        _check_operations(source)
        for graph in source.with_inner_graphs():
            graph.in_order()  # refuses a cycle
        check_conditionals(source)
        handles.add(self)
        self.flags = flags & InstantiateFlags.AUTO_FREE_ON_LAUNCH.value  # a GPU reports no other
        self._uses_priorities = bool(flags & InstantiateFlags.USE_NODE_PRIORITY)
        self._source = source
        source.executables += 1
        self._graph = source.clone()
        self._twins = {node.original: node for node in self._graph.walk()}
        self._user_objects = _retain_user_objects(source)
        for graph in self._graph.with_inner_graphs():  # an update replaces the references, so they are kept apart
            _release(graph.user_objects)
        self._lanes = Lanes()
        self._plans: dict[Context, Plan] = {}  # for the contexts that it has been launched in since it changed
        self._footprint: Footprint | None = None
        self._conditionals = [node for node in self._twins.values() if node.type is NodeType.CONDITIONAL]
        self._last_launch: Event | None = None
        self._lock = threading.RLock()

    def _twin_of(self, node: Node) -> Node:
        if node.handle not in self._twins:
            raise invalid_value("the node was not in the graph when it was instantiated")
        return self._twins[node.handle]

    @property
    def footprint(self) -> Footprint:
        if self._footprint is None:
            self._footprint = Footprint([node.operation for node in self._twins.values() if node.enabled])
        return self._footprint

    def upload(self, stream: Stream) -> None:
        stream.refuse_capture()
        self.footprint.upload()

    def launch(self, stream: Stream) -> None:
        stream.refuse_capture()
        with self._lock:
            if (plan := self._plans.get(stream.context)) is None:
                plan = self._plans[stream.context] = Plan(self._graph, stream.context, self._lanes)
            self.footprint.launch(frees_first=bool(self.flags))
            if self._last_launch is not None:  # launches of one executable never overlap
                stream.follow(self._last_launch)
            for node in self._conditionals:
                assert isinstance(node.operation, ConditionalOperation)
                node.operation.condition.reset(stream)
            plan.submit(stream)
            self._last_launch = end = mark(stream)
        assert end.marker is not None
        end.marker.held += (self.footprint,)  # the memory must outlast the launch, whatever becomes of the graph
        if state.blocks_launches:
            stream.wait_until_idle()

    def _switchable(self, node: Node) -> Node:
        if node.type not in (NodeType.KERNEL, NodeType.MEMCPY, NodeType.MEMSET):
            raise invalid_value("only kernel, copy and memset nodes can be disabled")
        return self._twin_of(node)

    def is_enabled(self, node: Node) -> bool:
        return self._switchable(node).enabled

    def set_enabled(self, node: Node, enabled: bool) -> None:
        self._switchable(node).enabled = enabled
        self._apply([])

    def set_operation(self, node: Node, operation: Operation) -> None:
        twin = self._twin_of(node)
        twin.check_settable(operation.node_type)
        try:
            self._apply(node_changes(twin, operation.replacing(twin.operation), node, self._uses_priorities))
        except Mismatch:
            if operation.graphs:
                raise
            detail = "a node must keep its devices, a memset with rows its shape, a copy its direction and one row, "
            detail += "and a batch the types of its operations"
            raise invalid_value(detail) from None

    def update(self, source: Graph) -> None:
        """Takes the parameters of a graph of the same shape, or raises Mismatch and changes nothing."""
        if source.ownership is not Ownership.PROGRAM:
            raise invalid_value("the graph belongs to a node")
        _check_operations(source)
        if source is not self._source:
            _check_has_no_executable(source)
        self._apply(graph_changes(self._graph, source, self._uses_priorities))
        self._source.executables -= 1
        self._source = source
        source.executables += 1
        earlier, self._user_objects = self._user_objects, _retain_user_objects(source)
        self._release_after_launch(earlier)

    def _apply(self, changes: Iterable[Change]) -> None:
        for node, operation in list(changes):
            node.operation = operation
        self._plans, self._footprint = {}, None

    def destroy(self) -> None:
        refuse_unsafe_call()
        handles.remove(self)
        self._source.executables -= 1
        self._graph.discard()
        self._release_after_launch(self._user_objects)

    def _release_after_launch(self, user_objects: Counter[UserObject]) -> None:
        """Their destructors may free what the launch uses."""
        end = self._last_launch
        if not user_objects or end is None or end.marker is None or end.marker.done:
            _release(user_objects)
            return
        release = HostFunction(lambda: _release(user_objects), always_runs=True)
        release.waits = [end.marker]
        scheduler.submit(end.context.cleanup_stream, release)


def _check_operations(graph: Graph) -> None:
    for node in graph.walk():
        if node.operation.defect is not None:
            raise invalid_value(node.operation.defect)


def _check_has_no_executable(graph: Graph) -> None:
    if graph.executables and (graph.has_memory_nodes or graph.conditions):
        raise not_supported("a graph with memory or conditional nodes can have one executable")


def _retain_user_objects(graph: Graph) -> Counter[UserObject]:
    held: Counter[UserObject] = Counter()
    for inner in graph.with_inner_graphs():
        held.update(inner.user_objects)
    for user_object, count in held.items():
        user_object.retain(count)
    return held


def _release(user_objects: Counter[UserObject]) -> None:
    while user_objects:
        user_object, count = user_objects.popitem()
        user_object.release(count)
