"""Making, copying and inspecting graphs and their edges."""

from __future__ import annotations

from typing import Any

from fakecuda._abi import Capacity, Pointer, Wanted
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._cuda_abi.graphs import add_edges, all_edges, listing, neighbours, remove_edges
from fakecuda._runtime import by_handle
from fakecuda._runtime.graphs.dot import write_dot
from fakecuda._runtime.graphs.graph import Graph, Node
from fakecuda._runtime.state import handles
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types


@api
def cuGraphCreate(flags: int) -> int:
    check_flags(flags, 0)
    return handles.keep(Graph())


@api
def cuGraphClone(originalGraph: int) -> int:
    return handles.keep(by_handle(Graph, originalGraph).checked_clone())


@api
def cuGraphDestroy(hGraph: int) -> None:
    by_handle(Graph, hGraph).destroy()


@api
def cuGraphDestroyNode(hNode: int) -> None:
    node = by_handle(Node, hNode)
    node.graph.remove(node)


@api
def cuGraphNodeFindInClone(hOriginalNode: int, hClonedGraph: int) -> int:
    return by_handle(Graph, hClonedGraph).clone_of(hOriginalNode).handle


@api
def cuGraphNodeGetType(hNode: int) -> int:
    return by_handle(Node, hNode).type.value


@api
def cuGraphGetNodes(hGraph: int, numNodes: Capacity) -> tuple[Any, ...]:
    return listing(numNodes, by_handle(Graph, hGraph).nodes)


@api
def cuGraphGetRootNodes(hGraph: int, numRootNodes: Capacity) -> tuple[Any, ...]:
    return listing(numRootNodes, by_handle(Graph, hGraph).root_nodes())


def _without_edge_data(outputs: tuple[Any, ...]) -> tuple[Any, ...]:
    return *outputs[:-2], outputs[-1]


@api
def cuGraphGetEdges(hGraph: int, numEdges: Capacity, wanted: Wanted) -> tuple[Any, ...]:
    return all_edges(by_handle(Graph, hGraph), numEdges, wanted, types.CUgraphEdgeData)


@api
def cuGraphGetEdges_v1(hGraph: int, numEdges: Capacity, wanted: Wanted) -> tuple[Any, ...]:
    return _without_edge_data(cuGraphGetEdges(hGraph, numEdges, wanted))


@api
def cuGraphNodeGetDependencies(hNode: int, numDependencies: Capacity, wanted: Wanted) -> tuple[Any, ...]:
    edges = by_handle(Node, hNode).dependencies
    return neighbours(edges, numDependencies, wanted, "dependencies", types.CUgraphEdgeData)


@api
def cuGraphNodeGetDependencies_v1(hNode: int, numDependencies: Capacity, wanted: Wanted) -> tuple[Any, ...]:
    return _without_edge_data(cuGraphNodeGetDependencies(hNode, numDependencies, wanted))


@api
def cuGraphNodeGetDependentNodes(hNode: int, numDependentNodes: Capacity, wanted: Wanted) -> tuple[Any, ...]:
    edges = by_handle(Node, hNode).dependents
    return neighbours(edges, numDependentNodes, wanted, "dependentNodes", types.CUgraphEdgeData)


@api
def cuGraphNodeGetDependentNodes_v1(hNode: int, numDependentNodes: Capacity, wanted: Wanted) -> tuple[Any, ...]:
    return _without_edge_data(cuGraphNodeGetDependentNodes(hNode, numDependentNodes, wanted))


@api
def cuGraphAddDependencies(hGraph: int, from_: Pointer, to: Pointer, edgeData: Pointer, numDependencies: int) -> None:
    add_edges(by_handle(Graph, hGraph), from_, to, edgeData, numDependencies)


@api
def cuGraphAddDependencies_v1(hGraph: int, from_: Pointer, to: Pointer, numDependencies: int) -> None:
    add_edges(by_handle(Graph, hGraph), from_, to, None, numDependencies)


@api
def cuGraphRemoveDependencies(
    hGraph: int, from_: Pointer, to: Pointer, edgeData: Pointer, numDependencies: int
) -> None:
    remove_edges(by_handle(Graph, hGraph), from_, to, edgeData, numDependencies)


@api
def cuGraphRemoveDependencies_v1(hGraph: int, from_: Pointer, to: Pointer, numDependencies: int) -> None:
    remove_edges(by_handle(Graph, hGraph), from_, to, None, numDependencies)


@api
def cuGraphDebugDotPrint(hGraph: int, path: bytes, flags: int) -> None:
    write_dot(by_handle(Graph, hGraph), path, flags)
