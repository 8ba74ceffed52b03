"""A graph's nodes and edges."""

from __future__ import annotations

import builtins
import enum
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.errors import Code, CudaError, invalid_value, not_supported
from fakecuda._runtime.graphs.edges import EdgeData, NodeType
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.memory.allocations import Allocation
from fakecuda._runtime.state import handles
from fakecuda._runtime.streams.streams import Stream
from fakecuda._runtime.streams.work import Work

if TYPE_CHECKING:
    from fakecuda._runtime.graphs.allocations import FreedRange
    from fakecuda._runtime.graphs.conditionals import Condition
    from fakecuda._runtime.graphs.lanes import Lanes
    from fakecuda._runtime.graphs.user_objects import UserObject
    from fakecuda._runtime.memory.pools import SharedArena

Submit = Callable[[Stream], None]


class Ownership(enum.Enum):
    PROGRAM = enum.auto()
    CLONED_CHILD = enum.auto()
    MOVED_CHILD = enum.auto()
    BODY = enum.auto()  # of a conditional node


class Operation:
    """What a node does; this one does nothing. Only those that hold graphs ever change."""

    node_type: ClassVar[NodeType] = NodeType.EMPTY
    context: Context | None = None  # where it must run, if that matters
    graphs: Sequence[Graph] = ()
    memory: Sequence[Allocation] = ()  # what it is known to use
    defect: str | None = None  # a mistake that a capture lets through, and instantiation does not
    _lent: Mapping[str, Any] = {}

    def lend(self, name: str, make: Callable[[], Any]) -> Any:
        """An array that the program is given a pointer into, and that must last as long as these parameters."""
        if name not in self._lent:
            self._lent = {**self._lent, name: make()}
        return self._lent[name]

    def submit(self, stream: Stream) -> None:
        pass

    def prepare(self, lanes: Lanes, context: Context) -> Submit:
        """What submits it as it is now, whatever changes later."""
        return self.submit

    def submit_overlapping(self, stream: Stream, primary: Work | None, trigger: Work | None) -> Work:
        """For a kernel at either end of a programmatic edge. `trigger` stands for a `primary` in another stream."""
        raise NotImplementedError

    def check_mappings(self) -> None:
        """Before a launch, if some of its `memory` was a mapping: the program may have mapped other memory there."""

    def clone(self) -> Operation:
        return self

    def attach(self, node: Node) -> None:
        """It is about to become a new node, which it may refuse."""

    def detach(self) -> None:
        """Its node is gone, or has other parameters."""
        for graph in self.graphs:
            graph.discard()

    def replacing(self, old: Operation) -> Operation:
        """With whatever the node keeps when its parameters are set."""
        return self

    def can_update(self, old: Operation) -> bool:
        """Whether an executable graph lets it take the place of one of its type."""
        return True

    def __str__(self) -> str:
        return str(self.node_type)


_Operation = TypeVar("_Operation", bound=Operation)


class Node(Handled):
    noun = "a graph node"
    stale_code = Code.INVALID_VALUE

    def __init__(self, graph: Graph, operation: Operation) -> None:
        self.handle = handles.new_number()  # in the table once the node is in its graph
        self.graph = graph
        self.operation = operation
        self.dependencies: dict[Node, EdgeData] = {}
        self.dependents: dict[Node, EdgeData] = {}
        self.freed_before: Sequence[FreedRange] = ()  # graph memory that nodes after this one can use again
        self.original: int | None = None  # the handle of the node that this is a clone of
        self.enabled = True

    @property
    def type(self) -> NodeType:
        return self.operation.node_type

    def operation_as(self, expected: builtins.type[_Operation]) -> _Operation:
        if not isinstance(self.operation, expected):
            raise invalid_value(f"the node's type is {self.type}, not {expected.node_type}")
        return self.operation

    def check_settable(self, node_type: NodeType) -> None:
        if node_type is not self.type:
            raise invalid_value(f"the node's type is {self.type}, not {node_type}")
        if node_type in (NodeType.MEM_ALLOC, NodeType.MEM_FREE, NodeType.CONDITIONAL):
            raise not_supported(f"CUDA cannot change the parameters of a {node_type} node")

    def set_operation(self, operation: Operation) -> None:
        self.check_settable(operation.node_type)
        operation = operation.replacing(self.operation)
        operation.attach(self)
        self.operation.detach()
        self.operation = operation


class InvalidGraph(CudaError):
    """Why a graph cannot be instantiated."""

    class Reason(enum.IntEnum):
        STRUCTURE = 2
        OPERATION = 3
        DEVICES = 4
        UNUSED_CONDITION = 5

    def __init__(self, reason: Reason, node: Node | None, detail: str) -> None:
        super().__init__(Code.INVALID_VALUE, detail)
        self.reason = reason
        self.node = node


class Graph(Handled):
    noun = "a graph"
    stale_code = Code.INVALID_VALUE

    def __init__(self, ownership: Ownership = Ownership.PROGRAM) -> None:
        handles.add(self)
        self.ownership = ownership
        self.parent: Graph | None = None
        self.nodes: dict[Node, None] = {}
        self.roots: dict[Node, None] = {}  # in the order in which they became roots
        self.clones: dict[int, Node] = {}  # by the handles of their originals
        self.user_objects: Counter[UserObject] = Counter()
        self.conditions: list[Condition] = []  # conditional handles live as long as the graph that they were made for
        self.arenas: dict[object, SharedArena] = {}  # for its allocations, by the devices that see them
        self.has_memory_nodes = False
        self.is_being_captured = False
        self.executables = 0  # how many have its parameters

    def lineage(self) -> Iterator[Graph]:
        """Itself, and the graphs that it lies inside."""
        graph: Graph | None = self
        while graph is not None:
            yield graph
            graph = graph.parent

    def add(self, operation: Operation, dependencies: Mapping[Node, EdgeData]) -> Node:
        self.check_owns(dependencies)
        node = Node(self, operation)
        for source, data in dependencies.items():
            _check_edge(source, node, data)
        node.freed_before = freed_before(dependencies)
        operation.attach(node)
        self._insert(node)
        for source, data in dependencies.items():
            self._link(source, node, data)
        return node

    def _insert(self, node: Node) -> None:
        self.nodes[node] = self.roots[node] = None
        handles.add(node, node.handle)

    def _link(self, source: Node, target: Node, data: EdgeData) -> None:
        source.dependents[target] = target.dependencies[source] = data
        self.roots.pop(target, None)

    def _unlink(self, source: Node, target: Node) -> None:
        del source.dependents[target], target.dependencies[source]
        if not target.dependencies:
            self.roots[target] = None

    def remove(self, node: Node) -> None:
        self._check_not_captured()
        self._check_can_shrink()
        for source in list(node.dependencies):
            self._unlink(source, node)
        for target in list(reversed(node.dependents)):
            self._unlink(node, target)
        del self.nodes[node], self.roots[node]
        self.clones.pop(node.original or 0, None)
        handles.remove(node)
        node.operation.detach()

    def connect(self, source: Node, target: Node, data: EdgeData) -> None:
        self.check_owns((source, target))
        if source is target or source in target.dependencies:
            raise invalid_value("the edge exists already, or leads from a node to itself")
        _check_edge(source, target, data)
        self._link(source, target, data)

    def disconnect(self, source: Node, target: Node) -> None:
        self.check_owns((source, target))
        self._check_can_shrink()
        if source not in target.dependencies:
            raise invalid_value("there is no such edge")
        self._unlink(source, target)

    def _check_can_shrink(self) -> None:
        if self.has_memory_nodes:
            raise not_supported("CUDA cannot remove nodes or edges from a graph that has memory nodes")

    def _check_not_captured(self) -> None:
        if self.is_being_captured:
            raise CudaError(Code.ILLEGAL_STATE, "a stream is being captured into the graph")

    def check_owns(self, candidates: Iterable[Node]) -> None:
        if any(node.graph is not self for node in candidates):
            raise invalid_value("a node belongs to another graph")

    def root_nodes(self) -> list[Node]:
        """In a GPU's order: the latest first."""
        return list(reversed(self.roots))

    def edges(self) -> list[tuple[Node, Node, EdgeData]]:
        return [(source, target, data) for source in self.nodes for target, data in source.dependents.items()]

    def clone_of(self, original: int) -> Node:
        """By its handle, since the original may be gone."""
        if (node := self.clones.get(original)) is None:
            raise invalid_value("the graph has no clone of that node")
        return node

    def walk(self) -> Iterator[Node]:
        """Its nodes, and those of the graphs inside them."""
        for node in self.nodes:
            yield node
            for graph in node.operation.graphs:
                yield from graph.walk()

    def with_inner_graphs(self) -> list[Graph]:
        return [self, *(graph for node in self.walk() for graph in node.operation.graphs)]

    def in_order(self) -> list[Node]:
        """Each node after its dependencies, and otherwise as they were added."""
        import heapq

        missing = {node: len(node.dependencies) for node in self.nodes}
        ready, order = sorted((node.handle, node) for node in self.roots), []
        while ready:
            order.append(node := heapq.heappop(ready)[1])
            del missing[node]
            for dependent in node.dependents:
                missing[dependent] -= 1
                if not missing[dependent]:
                    heapq.heappush(ready, (dependent.handle, dependent))
        if missing:
            raise InvalidGraph(InvalidGraph.Reason.STRUCTURE, next(iter(missing)), "the graph has a cycle")
        return order

    def checked_clone(self, ownership: Ownership = Ownership.PROGRAM) -> Graph:
        """At the program's request. Only an executable can have a copy of any graph."""
        if self.has_memory_nodes or self.conditions or self.ownership is Ownership.BODY:
            raise not_supported("CUDA cannot copy a graph that has memory nodes or conditional handles, or is a body")
        return self.clone(ownership)

    def clone(self, ownership: Ownership = Ownership.PROGRAM) -> Graph:
        clone = Graph(ownership)
        twins = {node: Node(clone, node.operation.clone()) for node in self.nodes}
        for node, twin in twins.items():
            twin.original = node.handle
            twin.dependencies = {twins[source]: data for source, data in node.dependencies.items()}
            twin.dependents = {twins[target]: data for target, data in node.dependents.items()}
            clone.nodes[twin], clone.clones[node.handle] = None, twin
            handles.add(twin, twin.handle)
            for inner in twin.operation.graphs:
                inner.parent = clone
        clone.roots = {twins[node]: None for node in self.roots}
        for user_object, count in self.user_objects.items():
            clone.retain(user_object, count)
        return clone

    def retain(self, user_object: UserObject, count: int, takes_over: bool = False) -> None:
        """With `takes_over`, the references are the caller's and not new ones."""
        user_object.check_count(count)
        if not takes_over:
            user_object.retain(count)
        self.user_objects[user_object] += count

    def release(self, user_object: UserObject, count: int) -> None:
        """References that it does not hold are ignored, as on a GPU."""
        user_object.check_count(count)
        if count := min(count, self.user_objects[user_object]):
            self.user_objects[user_object] -= count
            if not self.user_objects[user_object]:
                del self.user_objects[user_object]
            user_object.release(count)

    def destroy(self) -> None:
        self._check_not_captured()
        if self.ownership is not Ownership.PROGRAM:
            raise invalid_value("the graph belongs to a node")
        self.discard()

    def discard(self) -> None:
        handles.remove(self)
        for node in self.nodes:
            handles.remove(node)
            node.operation.detach()
            node.dependents.clear()  # with no cycles left, its memory goes at once
        for held in (self.nodes, self.roots, self.clones):
            held.clear()
        for user_object, count in list(self.user_objects.items()):
            self.release(user_object, count)


def distinct_dependencies(nodes: Sequence[Node], data: Sequence[EdgeData]) -> dict[Node, EdgeData]:
    dependencies = dict(zip(nodes, data, strict=True))
    if len(dependencies) < len(nodes):
        raise invalid_value("a dependency is listed twice")
    return dependencies


def _check_edge(source: Node, target: Node, data: EdgeData) -> None:
    if not data.fits(source.type, target.type):
        raise invalid_value(f"an edge of this type and port cannot lead from a {source.type} to a {target.type} node")


_MOST_FREED_RANGES = 64  # that a join passes on, so that no node costs time for every earlier one


def freed_before(dependencies: Iterable[Node]) -> Sequence[FreedRange]:
    inherited = [node.freed_before for node in dependencies if node.freed_before]
    if len(inherited) == 1:
        return inherited[0]
    return tuple(dict.fromkeys(freed for ranges in inherited for freed in ranges))[-_MOST_FREED_RANGES:]
