"""Beginning, inspecting and ending a stream capture."""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import InOut, OptionalOutput, Pointer, Wanted
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._runtime import by_handle
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.graphs.edges import check_lossless
from fakecuda._runtime.graphs.graph import Graph
from fakecuda._runtime.state import handles
from fakecuda._runtime.streams.capture import Capture
from fakecuda._runtime.streams.capture_modes import exchange_capture_mode
from fakecuda.cudart._api.graphs.structure import edge_struct, read_dependencies
from fakecuda.cudart._handles import find_stream
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types

_NONE, _ACTIVE, _INVALIDATED = range(3)  # cudaStreamCaptureStatus


@api
def cudaStreamBeginCapture(stream: int, mode: int) -> None:
    Capture(find_stream(stream), None, {}, mode)


@api
def cudaStreamBeginCaptureToGraph(
    stream: int, graph: int, dependencies: Pointer, dependencyData: Pointer, numDependencies: int, mode: int
) -> None:
    Capture(
        find_stream(stream),
        by_handle(Graph, graph),
        read_dependencies(dependencies, dependencyData, numDependencies),
        mode,
    )


def _capture_of(stream: rt.Stream) -> Capture:
    if stream.capture is None:
        raise CudaError(Code.ILLEGAL_STATE, "the stream is not being captured")
    return stream.capture


@api
def cudaStreamEndCapture(stream: int) -> OptionalOutput:
    found = find_stream(stream)
    try:
        ended = _capture_of(found)
        graph = ended.end(found)
    except CudaError as error:
        raise CudaError(error.code, error.detail, outputs=(0,)) from None
    return handles.keep(graph) if ended.owns_graph else graph.handle


@api
def cudaStreamIsCapturing(stream: int) -> int:
    found = find_stream(stream)
    if found.blocking_captures():
        raise CudaError(Code.STREAM_CAPTURE_IMPLICIT)
    return _NONE if found.capture is None else _INVALIDATED if found.capture.is_invalidated else _ACTIVE


@api
def cudaStreamGetCaptureInfo(stream: int, wanted: Wanted) -> tuple[Any, ...]:
    if "captureStatus_out" not in wanted or ("edgeData_out" in wanted and "dependencies_out" not in wanted):
        raise invalid_value("the status needs somewhere to go, and edge data needs the dependencies")
    status = cudaStreamIsCapturing(stream)
    if status != _ACTIVE:
        return status, 0, 0, None, None, 0
    found = find_stream(stream)
    active = _capture_of(found)
    frontier, count = active.frontiers[found], len(active.frontiers[found])
    if "dependencies_out" in wanted and "edgeData_out" not in wanted:
        check_lossless(frontier.values())
    arrays = active.reported[found] = (
        (ctypes.c_uint64 * count)(*(node.handle for node in frontier)),
        (types.cudaGraphEdgeData * count)(*map(edge_struct, frontier.values())),
    )
    return status, active.handle, active.graph.handle, *arrays, count


@api
def cudaStreamUpdateCaptureDependencies(
    stream: int, dependencies: Pointer, dependencyData: Pointer, numDependencies: int, flags: int
) -> None:
    replace = types.cudaStreamUpdateCaptureDependenciesFlags.cudaStreamSetCaptureDependencies
    check_flags(flags, replace)
    found, given = find_stream(stream), read_dependencies(dependencies, dependencyData, numDependencies)
    _capture_of(found).update_frontier(found, given, replaces=bool(flags & replace))


@api
def cudaThreadExchangeStreamCaptureMode(mode: InOut) -> int:
    return exchange_capture_mode(mode)
