"""Pairs the nodes of an executable with those of another graph, to take their parameters."""

from __future__ import annotations

import enum
from collections.abc import Iterator

from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.graphs.conditionals import ConditionalOperation
from fakecuda._runtime.graphs.graph import Graph, Node, Operation
from fakecuda._runtime.graphs.operations import KernelOperation

Change = tuple[Node, Operation]


class Reason(enum.IntEnum):
    """The numbers are the same in the driver API and the runtime API."""

    TOPOLOGY_CHANGED = 2
    NODE_TYPE_CHANGED = 3
    PARAMETERS_CHANGED = 5
    NOT_SUPPORTED = 6
    UNSUPPORTED_FUNCTION_CHANGE = 7
    ATTRIBUTES_CHANGED = 8


class Mismatch(CudaError):
    """It has no detail to report, since programs try an update and instantiate again if it fails."""

    def __init__(self, reason: Reason, node: Node | None = None, dependency: Node | None = None) -> None:
        super().__init__(Code.GRAPH_EXEC_UPDATE_FAILURE)
        self.reason = reason
        self.node = node
        self.dependency = dependency


def graph_changes(ours: Graph, theirs: Graph, uses_priorities: bool) -> Iterator[Change]:
    for node, twin in _pair_nodes(ours, theirs).items():
        if node.type is not twin.type:
            raise Mismatch(Reason.NODE_TYPE_CHANGED, node)
        yield from node_changes(twin, node.operation, node, uses_priorities)


def node_changes(twin: Node, new: Operation, origin: Node, uses_priorities: bool) -> Iterator[Change]:
    old = twin.operation
    if not new.can_update(old):
        raise Mismatch(Reason.NOT_SUPPORTED if new.graphs else Reason.PARAMETERS_CHANGED, origin)
    if isinstance(old, KernelOperation) and isinstance(new, KernelOperation):
        if new.context is not old.context or new.launches_kernels > old.launches_kernels:
            raise Mismatch(Reason.UNSUPPORTED_FUNCTION_CHANGE, origin)
        if new.is_cooperative != old.is_cooperative or (uses_priorities and new.priority != old.priority):
            raise Mismatch(Reason.ATTRIBUTES_CHANGED, origin)
    for ours, theirs in zip(old.graphs, new.graphs, strict=True):
        yield from graph_changes(ours, theirs, uses_priorities)
    if isinstance(new, ConditionalOperation):
        yield twin, ConditionalOperation(new.condition, new.kind, old.graphs)
    elif not new.graphs:
        yield twin, new


def _pair_nodes(ours: Graph, theirs: Graph) -> dict[Node, Node]:
    """Our node for each of theirs. CUDA starts from the exit nodes, the latest first, and follows edges in order."""
    our_exits, their_exits = ([node for node in reversed(each.nodes) if not node.dependents] for each in (ours, theirs))
    if len(ours.nodes) != len(theirs.nodes) or len(our_exits) > len(their_exits):
        raise Mismatch(Reason.TOPOLOGY_CHANGED)
    if len(our_exits) < len(their_exits):
        raise Mismatch(Reason.TOPOLOGY_CHANGED, their_exits[len(our_exits)])
    twins = dict(zip(their_exits, our_exits, strict=True))
    paired, pending = set(our_exits), list(their_exits)
    for node in pending:
        twin = twins[node]
        if len(node.dependencies) != len(twin.dependencies):
            raise Mismatch(Reason.TOPOLOGY_CHANGED, node)
        for (source, data), edge in zip(node.dependencies.items(), twin.dependencies.items(), strict=True):
            if source not in twins and edge[0] not in paired:
                twins[source] = edge[0]
                paired.add(edge[0])
                pending.append(source)
            if (twins.get(source), data) != edge:
                raise Mismatch(Reason.TOPOLOGY_CHANGED, node, source)
    return twins
