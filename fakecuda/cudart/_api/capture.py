"""Beginning, inspecting and ending a stream capture."""

from __future__ import annotations

from typing import Any

from fakecuda._abi import InOut, OptionalOutput, Pointer, Wanted
from fakecuda._cuda_abi import graphs
from fakecuda._cuda_abi.graphs import read_dependencies
from fakecuda._runtime import by_handle
from fakecuda._runtime.graphs.graph import Graph
from fakecuda._runtime.streams.capture import Capture
from fakecuda._runtime.streams.capture_modes import exchange_capture_mode
from fakecuda.cudart._handles import find_stream
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types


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


@api
def cudaStreamEndCapture(stream: int) -> OptionalOutput:
    return graphs.end_capture(find_stream(stream))


@api
def cudaStreamIsCapturing(stream: int) -> int:
    return graphs.capture_status(find_stream(stream))


@api
def cudaStreamGetCaptureInfo(stream: int, wanted: Wanted) -> tuple[Any, ...]:
    return graphs.capture_info(find_stream(stream), wanted, types.cudaGraphEdgeData)


@api
def cudaStreamUpdateCaptureDependencies(
    stream: int, dependencies: Pointer, dependencyData: Pointer, numDependencies: int, flags: int
) -> None:
    graphs.update_capture(find_stream(stream), dependencies, dependencyData, numDependencies, flags)


@api
def cudaThreadExchangeStreamCaptureMode(mode: InOut) -> int:
    return exchange_capture_mode(mode)
