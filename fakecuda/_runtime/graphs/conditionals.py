"""Conditional nodes, whose choice is made in stream order and without the host."""

from __future__ import annotations

import ctypes
import enum
import weakref
from collections.abc import Sequence
from time import perf_counter

from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.graphs.edges import NodeType
from fakecuda._runtime.graphs.graph import Graph, InvalidGraph, Node, Operation, Ownership, Submit
from fakecuda._runtime.graphs.lanes import Lanes, Plan, mark
from fakecuda._runtime.graphs.operations import CopyOperation
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.memory.allocating import allocate, collect
from fakecuda._runtime.memory.spans import Span
from fakecuda._runtime.memory.transfers import Fill
from fakecuda._runtime.state import handles, observers, scheduler
from fakecuda._runtime.streams.events import Event
from fakecuda._runtime.streams.streams import Stream
from fakecuda._runtime.streams.work import Progress, Work
from fakecuda._settings import settings

_ALLOWED_IN_A_BODY = {NodeType[name] for name in ("KERNEL", "EMPTY", "GRAPH", "MEMSET", "MEMCPY", "CONDITIONAL")}


class Kind(enum.IntEnum):
    IF = 0
    WHILE = 1
    SWITCH = 2


_MOST_BODIES = {Kind.IF: 2, Kind.WHILE: 1, Kind.SWITCH: 1 << 16}


class Condition(Handled):
    """A word of device memory. Its address is the handle, so cudaGraphSetConditional is a plain store."""

    noun = "a conditional handle"
    stale_code = Code.INVALID_VALUE

    def __init__(self, graph: Graph, context: Context, default: int | None) -> None:
        allocation = allocate(context, 4, label="graph condition", zeroed=True)
        weakref.finalize(self, collect, allocation, is_internal=True).atexit = False
        handles.add(self, allocation.address)
        self.graph_handle = graph.handle
        self.default = default
        self.has_node = False
        graph.conditions.append(self)

    def reset(self, stream: Stream) -> None:
        if self.default is not None:
            stream.submit(Fill(Span(self.handle, 4), self.default, 4), may_block=False)


class ConditionalOperation(Operation):
    node_type = NodeType.CONDITIONAL

    def __init__(self, condition: Condition, kind: Kind, bodies: Sequence[Graph]) -> None:
        self.condition = condition
        self.kind = kind
        self.graphs = bodies
        self._node: int | None = None  # the handle of the program's node; None in an executable

    @classmethod
    def with_empty_bodies(cls, condition: Condition, kind: Kind, count: int) -> ConditionalOperation:
        if not 0 < count <= _MOST_BODIES[kind]:
            raise invalid_value(f"a conditional node of type {kind.name} has from 1 to {_MOST_BODIES[kind]} bodies")
        return cls(condition, kind, [Graph(Ownership.BODY) for _ in range(count)])

    def attach(self, node: Node) -> None:
        if self.condition.has_node:
            raise invalid_value("the conditional handle belongs to another node")
        if all(graph.handle != self.condition.graph_handle for graph in node.graph.lineage()):
            raise invalid_value("the conditional handle was created for another graph")
        self.condition.has_node, self._node = True, node.handle
        for body in self.graphs:
            body.parent = node.graph

    def detach(self) -> None:
        if self._node is not None:
            self.condition.has_node = False
        super().detach()

    def clone(self) -> Operation:
        return ConditionalOperation(self.condition, self.kind, [body.clone(Ownership.BODY) for body in self.graphs])

    def can_update(self, old: Operation) -> bool:
        assert isinstance(old, ConditionalOperation)
        return self.kind is old.kind and len(self.graphs) == len(old.graphs)

    def prepare(self, lanes: Lanes, context: Context) -> Submit:
        bodies = [Plan(body, context, lanes) for body in self.graphs]

        def submit(stream: Stream) -> None:
            choice = _Choice(self, bodies, lanes, mark(stream))
            stream.submit(choice, may_block=False)
            if stream.parent is None and any(observer.needs_work_in_order for observer in observers):
                stream.wait_until_idle()
                stream.follow(choice.end_of_body)

        return submit


def check_conditionals(graph: Graph) -> None:
    """The rules that CUDA leaves until instantiation."""
    reasons = InvalidGraph.Reason
    for inner in graph.with_inner_graphs():
        if not all(condition.has_node for condition in inner.conditions):
            raise InvalidGraph(reasons.UNUSED_CONDITION, None, "a conditional handle of the graph has no node")
        if inner.ownership is not Ownership.BODY:
            continue
        contexts = set()
        for node in inner.walk():
            if node.type not in _ALLOWED_IN_A_BODY:
                raise InvalidGraph(reasons.OPERATION, node, f"a conditional node's body cannot have a {node.type} node")
            if isinstance(node.operation, CopyOperation) and node.operation.is_pageable:
                raise InvalidGraph(reasons.OPERATION, node, "a conditional node's body cannot copy pageable memory")
            if node.operation.context is not None:
                contexts.add(node.operation.context)
            if len(contexts) > 1:
                raise InvalidGraph(reasons.DEVICES, node, "the kernels of a conditional node must be on one device")


class _Choice(Work):
    """Submits the chosen body to streams of its own, and lasts until that has ended."""

    name = "conditional node"

    def __init__(self, operation: ConditionalOperation, bodies: list[Plan], lanes: Lanes, start: Event) -> None:
        self._operation, self._bodies, self._lanes, self._start = operation, bodies, lanes, start
        self.end_of_body = start

    def run(self, seconds: float) -> Progress:
        deadline, is_loop = perf_counter() + seconds, self._operation.kind is Kind.WHILE
        self.waits = ()
        while self.end_of_body is self._start or is_loop:
            if self.stream.context.fault or (body := self._choose()) is None:
                break
            if (now := perf_counter()) - self.started_at > settings.timeout:
                detail = f"the watchdog's limit of {settings.timeout:g} s ended the loop of a conditional node"
                raise CudaError(Code.LAUNCH_TIMEOUT, detail)
            if now > deadline:
                return Progress.WAITING  # the host or another stream may be what ends the loop
            scheduler.settle([end := self._submit(body)])
            if not end.done:
                self.waits = [end]
                return Progress.WAITING
        return Progress.DONE

    def _choose(self) -> Plan | None:
        value = ctypes.c_uint32.from_address(self._operation.condition.handle).value
        number = value if self._operation.kind is Kind.SWITCH else int(not value)
        return self._bodies[number] if number < len(self._bodies) else None

    def _submit(self, body: Plan) -> Work:
        lane = self._lanes.stream(self._operation.graphs[0].handle, self.stream.context, self)
        lane.follow(self._start)
        body.submit(lane)
        self.end_of_body = mark(lane)
        assert self.end_of_body.marker is not None
        return self.end_of_body.marker
