"""The arrays of nodes and edges that calls about graphs and captures take and fill."""

from __future__ import annotations

import ctypes
import itertools
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Capacity, Pointer, Struct, Wanted
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._runtime import Code, CudaError, by_handle, invalid_value
from fakecuda._runtime.graphs.edges import PLAIN_EDGE, EdgeData, check_lossless
from fakecuda._runtime.graphs.graph import Graph, Node, distinct_dependencies
from fakecuda._runtime.state import handles
from fakecuda._runtime.streams.capture import Capture

_NONE, _ACTIVE, _INVALIDATED = range(3)  # the status of a capture
_SET_DEPENDENCIES = 1


def _read_nodes(nodes: Pointer, count: int) -> list[Node]:
    if count and not nodes:
        raise invalid_value(f"the array of {count} nodes is null")
    return [by_handle(Node, handle) for handle in nodes.read(count)]


def _edge_data(edge: Struct) -> EdgeData:
    if any(edge.reserved):
        raise invalid_value("the reserved bytes of an edge's data are not zero")
    return EdgeData.described(edge.from_port, edge.to_port, edge.type)


def _read_edge_data(data: Pointer | None, count: int) -> list[EdgeData]:
    return [_edge_data(edge) for edge in data.read(count)] if data else [PLAIN_EDGE] * count


def _edge_structs(edges: Collection[EdgeData], edge_class: Any) -> list[Any]:
    return [edge_class(from_port=data.port, type=data.is_programmatic) for data in edges]


def read_dependencies(nodes: Pointer, data: Pointer | None, count: int) -> dict[Node, EdgeData]:
    return distinct_dependencies(_read_nodes(nodes, count), _read_edge_data(data, count))


def _read_edges(
    sources: Pointer, targets: Pointer, data: Pointer | None, count: int
) -> Iterator[tuple[Node, Node, EdgeData]]:
    return zip(_read_nodes(sources, count), _read_nodes(targets, count), _read_edge_data(data, count), strict=True)


def add_edges(graph: Graph, sources: Pointer, targets: Pointer, data: Pointer | None, count: int) -> None:
    """As on a GPU, the edges before a bad one stay."""
    for edge in _read_edges(sources, targets, data, count):
        graph.connect(*edge)


def remove_edges(graph: Graph, sources: Pointer, targets: Pointer, data: Pointer | None, count: int) -> None:
    """A GPU does not compare the edges' data."""
    for source, target, _ in _read_edges(sources, targets, data, count):
        graph.disconnect(source, target)


def listing(capacity: Capacity, *node_lists: Collection[Node]) -> tuple[Any, ...]:
    """The lists, cut or padded to fill the caller's arrays, then their length; with no arrays, just the length."""
    if capacity == 0:
        raise invalid_value("arrays were given, with no room in them")
    room, count = capacity or 0, len(node_lists[0])
    arrays = [[node.handle for node in itertools.islice(each, room)] + [0] * (room - count) for each in node_lists]
    return *arrays, min(room, count) if room else count


def _edge_listing(
    capacity: Capacity, wanted: Wanted, edge_class: Any, edges: Collection[EdgeData], *node_lists: Collection[Node]
) -> tuple[Any, ...]:
    *arrays, count = listing(capacity, *node_lists)
    if capacity is None:
        return *arrays, [], count
    listed = list(itertools.islice(edges, count))
    if "edgeData" not in wanted:
        check_lossless(listed)
        return *arrays, [], count
    return *arrays, _edge_structs(listed + [PLAIN_EDGE] * (capacity - count), edge_class), count


def _check_arrays(wanted: Wanted, *names: str) -> None:
    """Edge data needs the arrays of nodes, which need each other."""
    if any(name in wanted for name in (*names, "edgeData")) and not all(name in wanted for name in names):
        raise invalid_value(f"{' or '.join(names)} is null")


def neighbours(
    edges: Mapping[Node, EdgeData], capacity: Capacity, wanted: Wanted, name: str, edge_class: Any
) -> tuple[Any, ...]:
    """`name` is that of the array of nodes."""
    _check_arrays(wanted, name)
    return _edge_listing(capacity, wanted, edge_class, edges.values(), edges)


def all_edges(graph: Graph, capacity: Capacity, wanted: Wanted, edge_class: Any) -> tuple[Any, ...]:
    _check_arrays(wanted, "from_", "to")
    edges = graph.edges()
    sources, targets, data = zip(*edges, strict=True) if edges else ((), (), ())
    return _edge_listing(capacity, wanted, edge_class, data, sources, targets)


def _capture_of(stream: rt.Stream) -> Capture:
    if stream.capture is None:
        raise CudaError(Code.ILLEGAL_STATE, "the stream is not being captured")
    return stream.capture


def end_capture(stream: rt.Stream) -> int:
    try:
        ended = _capture_of(stream)
        graph = ended.end(stream)
    except CudaError as error:
        raise CudaError(error.code, error.detail, outputs=(0,)) from None
    return handles.keep(graph) if ended.owns_graph else graph.handle


def capture_status(stream: rt.Stream) -> int:
    if stream.blocking_captures():
        raise CudaError(Code.STREAM_CAPTURE_IMPLICIT)
    return _NONE if stream.capture is None else _INVALIDATED if stream.capture.is_invalidated else _ACTIVE


def capture_info(stream: rt.Stream, wanted: Wanted, edge_class: Any) -> tuple[Any, ...]:
    if "captureStatus_out" not in wanted or ("edgeData_out" in wanted and "dependencies_out" not in wanted):
        raise invalid_value("the status needs somewhere to go, and edge data needs the dependencies")
    if (status := capture_status(stream)) != _ACTIVE:
        return status, 0, 0, None, None, 0
    active = _capture_of(stream)
    frontier, count = active.frontiers[stream], len(active.frontiers[stream])
    if "dependencies_out" in wanted and "edgeData_out" not in wanted:
        check_lossless(frontier.values())
    arrays = active.reported[stream] = (
        (ctypes.c_uint64 * count)(*(node.handle for node in frontier)),
        (edge_class * count)(*_edge_structs(frontier.values(), edge_class)),
    )
    return status, active.handle, active.graph.handle, *arrays, count


def update_capture(stream: rt.Stream, nodes: Pointer, data: Pointer | None, count: int, flags: int) -> None:
    check_flags(flags, _SET_DEPENDENCIES)
    given = read_dependencies(nodes, data, count)
    _capture_of(stream).update_frontier(stream, given, replaces=bool(flags))
