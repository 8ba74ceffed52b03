"""Beginning, inspecting and ending a stream capture."""

from __future__ import annotations

from typing import Any

from fakecuda._abi import InOut, OptionalOutput, Pointer, Wanted
from fakecuda._cuda_abi import graphs
from fakecuda._runtime import by_handle
from fakecuda._runtime.graphs.graph import Graph
from fakecuda._runtime.streams.capture import Capture
from fakecuda._runtime.streams.capture_modes import CaptureMode, exchange_capture_mode
from fakecuda.libcuda._handles import find_stream
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types


@api
def cuStreamBeginCapture(hStream: int, mode: int) -> None:
    Capture(find_stream(hStream), None, {}, mode)


@api
def cuStreamBeginCapture_v1(hStream: int) -> None:
    cuStreamBeginCapture(hStream, CaptureMode.GLOBAL)


@api
def cuStreamBeginCaptureToGraph(
    hStream: int, hGraph: int, dependencies: Pointer, dependencyData: Pointer, numDependencies: int, mode: int
) -> None:
    stream, graph = find_stream(hStream), by_handle(Graph, hGraph)
    Capture(stream, graph, graphs.read_dependencies(dependencies, dependencyData, numDependencies), mode)


@api
def cuStreamEndCapture(hStream: int) -> OptionalOutput:
    return graphs.end_capture(find_stream(hStream))


@api
def cuStreamIsCapturing(hStream: int) -> int:
    return graphs.capture_status(find_stream(hStream))


@api
def cuStreamGetCaptureInfo(hStream: int, wanted: Wanted) -> tuple[Any, ...]:
    return graphs.capture_info(find_stream(hStream), wanted, types.CUgraphEdgeData)


@api
def cuStreamGetCaptureInfo_v2(hStream: int, wanted: Wanted) -> tuple[Any, ...]:
    *first, _, count = cuStreamGetCaptureInfo(hStream, wanted)
    return *first, count


@api
def cuStreamGetCaptureInfo_v1(hStream: int, wanted: Wanted) -> tuple[Any, ...]:
    return cuStreamGetCaptureInfo(hStream, wanted)[:2]


@api
def cuStreamUpdateCaptureDependencies(
    hStream: int, dependencies: Pointer, dependencyData: Pointer, numDependencies: int, flags: int
) -> None:
    graphs.update_capture(find_stream(hStream), dependencies, dependencyData, numDependencies, flags)


@api
def cuStreamUpdateCaptureDependencies_v1(hStream: int, dependencies: Pointer, numDependencies: int, flags: int) -> None:
    graphs.update_capture(find_stream(hStream), dependencies, None, numDependencies, flags)


@api
def cuThreadExchangeStreamCaptureMode(mode: InOut) -> int:
    return exchange_capture_mode(mode)
