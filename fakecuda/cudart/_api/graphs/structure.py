"""Making, copying and inspecting graphs and their edges."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from fakecuda._abi import Capacity, Pointer, Struct, Wanted
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._runtime import by_handle
from fakecuda._runtime.errors import invalid_value
from fakecuda._runtime.graphs.dot import write_dot
from fakecuda._runtime.graphs.edges import PLAIN_EDGE, EdgeData, check_lossless
from fakecuda._runtime.graphs.graph import Graph, Node, distinct_dependencies
from fakecuda._runtime.state import handles
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types


def _read_nodes(handles: Pointer, count: int) -> list[Node]:
    if count and not handles:
        raise invalid_value(f"the array of {count} nodes is null")
    return [by_handle(Node, handle) for handle in handles.read(count)]


def _edge_data(edge: Struct) -> EdgeData:
    if any(edge.reserved):
        raise invalid_value("the reserved bytes of an edge's data are not zero")
    return EdgeData.described(edge.from_port, edge.to_port, edge.type)


def edge_struct(data: EdgeData) -> Any:
    return types.cudaGraphEdgeData(from_port=data.port, type=data.is_programmatic)


def _read_edge_data(data: Pointer | None, count: int) -> list[EdgeData]:
    return [_edge_data(edge) for edge in data.read(count)] if data else [PLAIN_EDGE] * count


def read_dependencies(handles: Pointer, data: Pointer | None, count: int) -> dict[Node, EdgeData]:
    return distinct_dependencies(_read_nodes(handles, count), _read_edge_data(data, count))


def _listing(capacity: Capacity, *node_lists: Collection[Node]) -> tuple[Any, ...]:
    """The lists, cut or padded to fill the caller's arrays, then their length; with no arrays, just the length."""
    if capacity == 0:
        raise invalid_value("arrays were given, with no room in them")
    room, count = capacity or 0, len(node_lists[0])
    arrays = [[node.handle for node in itertools.islice(each, room)] + [0] * (room - count) for each in node_lists]
    return *arrays, min(room, count) if room else count


def _edge_listing(
    capacity: Capacity, wants_data: bool, edges: Collection[EdgeData], *node_lists: Collection[Node]
) -> tuple[Any, ...]:
    *arrays, count = _listing(capacity, *node_lists)
    if capacity is None:
        return *arrays, [], count
    listed = list(itertools.islice(edges, count))
    if not wants_data:
        check_lossless(listed)
        return *arrays, [], count
    return *arrays, [edge_struct(edge) for edge in listed + [PLAIN_EDGE] * (capacity - count)], count


def _check_arrays(wanted: Wanted, *names: str) -> None:
    """Edge data needs the arrays of nodes, which need each other."""
    if any(name in wanted for name in (*names, "edgeData")) and not all(name in wanted for name in names):
        raise invalid_value(f"{' or '.join(names)} is null")


def _neighbours(capacity: Capacity, wanted: Wanted, name: str, edges: Mapping[Node, EdgeData]) -> tuple[Any, ...]:
    _check_arrays(wanted, name)
    return _edge_listing(capacity, "edgeData" in wanted, edges.values(), edges)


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
    return _listing(numNodes, by_handle(Graph, graph).nodes)


@api
def cudaGraphGetRootNodes(graph: int, pNumRootNodes: Capacity) -> tuple[Any, ...]:
    return _listing(pNumRootNodes, by_handle(Graph, graph).root_nodes())


@api
def cudaGraphGetEdges(graph: int, numEdges: Capacity, wanted: Wanted) -> tuple[Any, ...]:
    _check_arrays(wanted, "from_", "to")
    edges = by_handle(Graph, graph).edges()
    sources, targets, data = zip(*edges, strict=True) if edges else ((), (), ())
    return _edge_listing(numEdges, "edgeData" in wanted, data, sources, targets)


@api
def cudaGraphNodeGetDependencies(node: int, pNumDependencies: Capacity, wanted: Wanted) -> tuple[Any, ...]:
    return _neighbours(pNumDependencies, wanted, "pDependencies", by_handle(Node, node).dependencies)


@api
def cudaGraphNodeGetDependentNodes(node: int, pNumDependentNodes: Capacity, wanted: Wanted) -> tuple[Any, ...]:
    return _neighbours(pNumDependentNodes, wanted, "pDependentNodes", by_handle(Node, node).dependents)


def _read_edges(sources: Pointer, targets: Pointer, data: Pointer, count: int) -> Iterator[tuple[Node, Node, EdgeData]]:
    return zip(_read_nodes(sources, count), _read_nodes(targets, count), _read_edge_data(data, count), strict=True)


@api
def cudaGraphAddDependencies(graph: int, from_: Pointer, to: Pointer, edgeData: Pointer, numDependencies: int) -> None:
    """As on a GPU, the edges before a bad one stay."""
    found = by_handle(Graph, graph)
    for edge in _read_edges(from_, to, edgeData, numDependencies):
        found.connect(*edge)


@api
def cudaGraphRemoveDependencies(
    graph: int, from_: Pointer, to: Pointer, edgeData: Pointer, numDependencies: int
) -> None:
    """A GPU does not compare the edges' data."""
    found = by_handle(Graph, graph)
    for source, target, _ in _read_edges(from_, to, edgeData, numDependencies):
        found.disconnect(source, target)


@api
def cudaGraphDebugDotPrint(graph: int, path: bytes, flags: int) -> None:
    write_dot(by_handle(Graph, graph), path)
