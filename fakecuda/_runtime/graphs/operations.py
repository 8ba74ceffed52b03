"""What the nodes that stand for a stream's work do when their graph is launched."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence

from fakecuda._runtime.code.launch_attributes import LaunchAttribute, Value, cluster_shape
from fakecuda._runtime.code.launches import KernelLaunch
from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.context.devices import Device
from fakecuda._runtime.errors import invalid_value, not_supported
from fakecuda._runtime.graphs.descriptions import CopyDescription, FillDescription
from fakecuda._runtime.graphs.edges import NodeType
from fakecuda._runtime.graphs.graph import Graph, Node, Operation, Ownership, Submit
from fakecuda._runtime.graphs.lanes import Lanes, Plan
from fakecuda._runtime.memory.allocations import Allocation, Kind, require
from fakecuda._runtime.memory.spans import Span
from fakecuda._runtime.memory.transfers import Copy, Fill, check_ends
from fakecuda._runtime.state import handles
from fakecuda._runtime.streams.events import Event
from fakecuda._runtime.streams.host_functions import HostFunction
from fakecuda._runtime.streams.streams import Stream
from fakecuda._runtime.streams.values import Step
from fakecuda._runtime.streams.work import Work


def _check_mappings(work: Work, memory: Sequence[Allocation]) -> None:
    for writes, spans in ((False, work.reads), (True, work.writes)):
        for span in spans:
            if any(each.is_mapped and span.overlaps(Span(each.address, each.size)) for each in memory):
                require(span, writes)


class WorkOperation(Operation):
    """Runs a fresh copy of `work`, which is itself never submitted."""

    def __init__(self, work: Work) -> None:
        self.work = work

    def submit(self, stream: Stream) -> None:
        stream.submit(copy.copy(self.work), may_block=False)

    def check_mappings(self) -> None:
        _check_mappings(self.work, self.memory)

    def __str__(self) -> str:
        return self.work.name


class KernelOperation(WorkOperation):
    """Also the kernels that NumPy stands in for, when PyCUDA's array operations are captured."""

    node_type = NodeType.KERNEL

    def __init__(self, work: Work, attributes: Mapping[int, Value] | None = None) -> None:
        super().__init__(work)
        # By LaunchAttribute, as they were asked for. Only being cooperative and the clusters change how it runs.
        self.attributes = {**(attributes or {}), LaunchAttribute.COOPERATIVE: int(self.is_cooperative)}
        if isinstance(work, KernelLaunch):
            self.context = work.kernel.module.context

    @property
    def priority(self) -> Value:
        return self.attributes.get(LaunchAttribute.PRIORITY, 0)

    @property
    def is_cooperative(self) -> bool:
        return isinstance(self.work, KernelLaunch) and self.work.cooperative

    @property
    def launches_kernels(self) -> bool:
        if not (isinstance(self.work, KernelLaunch) and self.work.has_child_grids):
            return False
        kernel = self.work.kernel
        return any("CDP2Launch" in each.name for each in kernel.module.ptx.functions_named_by(kernel.function))

    def with_attributes(self, attributes: Mapping[int, Value]) -> KernelOperation:
        work, cooperative = self.work, bool(attributes.get(LaunchAttribute.COOPERATIVE))
        cluster = cluster_shape(attributes)
        if isinstance(work, KernelLaunch) and (
            cooperative != work.cooperative or cluster != cluster_shape(self.attributes)
        ):
            work = KernelLaunch(
                work.kernel, work.grid, work.block, work.arguments, work.dynamic_shared, cooperative, cluster
            )
        changed = KernelOperation(work, attributes)
        changed._lent = self._lent
        return changed

    def submit_overlapping(self, stream: Stream, primary: Work | None, trigger: Work | None) -> Work:
        work = copy.copy(self.work)
        if isinstance(work, KernelLaunch) and isinstance(primary, KernelLaunch) and not primary.done:
            work.may_overlap(primary)
            primary.trigger = trigger
        stream.submit(work, may_block=False)
        return work

    def replacing(self, old: Operation) -> KernelOperation:
        assert isinstance(old, KernelOperation)
        return self.with_attributes(old.attributes)


def _owner(allocation: Allocation | None) -> Device | None:
    """The device whose memory it is; None for the host."""
    is_on_device = allocation is not None and allocation.kind in (Kind.DEVICE, Kind.MANAGED)
    return allocation.context.device if allocation and is_on_device else None


def _has_rows(span: Span) -> bool:
    return span.size > span.width


class CopyOperation(WorkOperation):
    node_type = NodeType.MEMCPY

    def __init__(self, work: Copy, description: CopyDescription | None = None) -> None:
        super().__init__(work)
        self.description = description or CopyDescription.of(work.destination, work.source, work.direction)
        ends = work.destination_allocation, work.source_allocation
        self.memory = [end for end in ends if end is not None]
        self.is_pageable = None in ends
        self.destination_device, self.source_device = map(_owner, ends)

    @classmethod
    def described(
        cls, destination: Span, source: Span, direction: int, description: CopyDescription | None = None
    ) -> CopyOperation:
        """For a node that the program adds or changes itself."""
        if not source.size:
            raise invalid_value("a copy node cannot be empty")
        check_ends(destination, source, direction)
        return cls(Copy(destination, source, direction=direction), description)

    def can_update(self, old: Operation) -> bool:
        assert isinstance(old, CopyOperation)
        has_same_ends = self.destination_device is old.destination_device and self.source_device is old.source_device
        return has_same_ends and not any(_has_rows(each.work.writes[0]) for each in (self, old))


class FillOperation(WorkOperation):
    node_type = NodeType.MEMSET

    def __init__(self, work: Fill, description: FillDescription | None = None) -> None:
        super().__init__(work)
        self.description = description or FillDescription.of(work)
        self.memory = [work.allocation]

    @classmethod
    def described(cls, description: FillDescription) -> FillOperation:
        """For a node that the program adds or changes itself."""
        address, pitch, value, size, width, height = description
        if size not in (1, 2, 4) or not (width and height):
            raise invalid_value("a memset node needs elements of 1, 2 or 4 bytes, a width and a height")
        span = Span.box(address, width * size, height, pitch)
        return cls(Fill(span, value % 256**size, size), description)

    def can_update(self, old: Operation) -> bool:
        assert isinstance(old, FillOperation)
        if len({_owner(each.memory[0]) for each in (self, old)} - {None}) > 1:
            return False
        ours, theirs = self.work.writes[0], old.work.writes[0]
        return not (_has_rows(ours) or _has_rows(theirs)) or (ours.width, ours.axes) == (theirs.width, theirs.axes)


class StrayFillOperation(Operation):
    """A captured memset of memory that the device cannot reach."""

    node_type = NodeType.MEMSET

    def __init__(self, detail: str) -> None:
        self.defect = f"the graph has a memset that cannot run: {detail}"


class HostOperation(WorkOperation):
    node_type = NodeType.HOST


class BatchOperation(Operation):
    """Waits for values and writes of them."""

    node_type = NodeType.BATCH_MEM_OP

    def __init__(self, context: Context, steps: Sequence[Step]) -> None:
        self.context, self.steps = context, steps
        self._work = [work for step in steps if (work := step.work()) is not None]
        self.memory = [work.allocation for work in self._work]

    def submit(self, stream: Stream) -> None:
        for work in self._work:
            stream.submit(copy.copy(work))

    def check_mappings(self) -> None:
        for work in self._work:
            _check_mappings(work, [work.allocation])

    def can_update(self, old: Operation) -> bool:
        assert isinstance(old, BatchOperation)
        return [step.type for step in self.steps] == [step.type for step in old.steps]


def operation_of(work: Work, stream: Stream) -> Operation:
    if isinstance(work, Copy):
        return CopyOperation(work)
    if isinstance(work, Fill):
        return FillOperation(work)
    if isinstance(work, HostFunction):
        return HostOperation(work)
    return KernelOperation(work, {LaunchAttribute.PRIORITY: stream.priority})


class EventOperation(Operation):
    def __init__(self, event: Event) -> None:
        self.event = event


class RecordOperation(EventOperation):
    node_type = NodeType.EVENT_RECORD

    def __init__(self, event: Event) -> None:
        super().__init__(event)
        self.context = event.context

    def submit(self, stream: Stream) -> None:
        self.event.record(stream)


class WaitOperation(EventOperation):
    node_type = NodeType.WAIT_EVENT

    def submit(self, stream: Stream) -> None:
        stream.follow(self.event)


class ChildOperation(Operation):
    node_type = NodeType.GRAPH

    def __init__(self, graph: Graph, ownership: Ownership = Ownership.CLONED_CHILD) -> None:
        """The graph is the program's until the operation is attached to a node."""
        self.graphs = [graph]
        self._ownership = ownership

    def attach(self, node: Node) -> None:
        (graph,) = self.graphs
        if graph.ownership is not Ownership.PROGRAM:
            raise not_supported("the child graph already belongs to a node")
        if self._ownership is Ownership.CLONED_CHILD:
            self.graphs = [graph.checked_clone(self._ownership)]
        else:
            self._take_over(graph, node.graph)
        self.graphs[0].parent = node.graph

    def _take_over(self, graph: Graph, parent: Graph) -> None:
        if graph in parent.lineage():
            raise invalid_value("a graph cannot be moved into itself")
        if graph.conditions:
            raise not_supported("a graph with conditional handles cannot be a child")
        graph.ownership = self._ownership
        handles.disown(graph)
        for outer in parent.lineage():
            outer.has_memory_nodes |= graph.has_memory_nodes

    def prepare(self, lanes: Lanes, context: Context) -> Submit:
        return Plan(self.graphs[0], context, lanes).submit

    def clone(self) -> Operation:
        return ChildOperation(self.graphs[0].clone(Ownership.CLONED_CHILD))
