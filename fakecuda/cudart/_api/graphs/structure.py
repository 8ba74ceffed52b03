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
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types


@api
def cudaGraphCreate(flags: int) -> int:
    check_flags(flags, 0)
    return handles.keep(Graph())


@api
def cudaGraphClone(originalGraph: int) -> int:
    return handles.keep(by_handle(Graph, originalGraph).checked_clone())


@api
def cudaGraphDestroy(graph: int) -> None:
    by_handle(Graph, graph).destroy()


@api
def cudaGraphDestroyNode(node: int) -> None:
    by_handle(Node, node).graph.remove(by_handle(Node, node))


@api
def cudaGraphNodeFindInClone(originalNode: int, clonedGraph: int) -> int:
    return by_handle(Graph, clonedGraph).clone_of(originalNode).handle


@api
def cudaGraphNodeGetType(node: int) -> int:
    return by_handle(Node, node).type.value


@api
def cudaGraphGetNodes(graph: int, numNodes: Capacity) -> tuple[Any, ...]:
    return listing(numNodes, by_handle(Graph, graph).nodes)


@api
def cudaGraphGetRootNodes(graph: int, pNumRootNodes: Capacity) -> tuple[Any, ...]:
    return listing(pNumRootNodes, by_handle(Graph, graph).root_nodes())


@api
def cudaGraphGetEdges(graph: int, numEdges: Capacity, wanted: Wanted) -> tuple[Any, ...]:
    return all_edges(by_handle(Graph, graph), numEdges, wanted, types.cudaGraphEdgeData)


@api
def cudaGraphNodeGetDependencies(node: int, pNumDependencies: Capacity, wanted: Wanted) -> tuple[Any, ...]:
    edges = by_handle(Node, node).dependencies
    return neighbours(edges, pNumDependencies, wanted, "pDependencies", types.cudaGraphEdgeData)


@api
def cudaGraphNodeGetDependentNodes(node: int, pNumDependentNodes: Capacity, wanted: Wanted) -> tuple[Any, ...]:
    edges = by_handle(Node, node).dependents
    return neighbours(edges, pNumDependentNodes, wanted, "pDependentNodes", types.cudaGraphEdgeData)


@api
def cudaGraphAddDependencies(graph: int, from_: Pointer, to: Pointer, edgeData: Pointer, numDependencies: int) -> None:
    add_edges(by_handle(Graph, graph), from_, to, edgeData, numDependencies)


@api
def cudaGraphRemoveDependencies(
    graph: int, from_: Pointer, to: Pointer, edgeData: Pointer, numDependencies: int
) -> None:
    remove_edges(by_handle(Graph, graph), from_, to, edgeData, numDependencies)


@api
def cudaGraphDebugDotPrint(graph: int, path: bytes, flags: int) -> None:
    write_dot(by_handle(Graph, graph), path, flags)
