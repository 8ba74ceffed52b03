"""Instantiating, updating and launching graphs."""

from __future__ import annotations

from fakecuda._abi import OptionalOutput, Struct
from fakecuda._runtime import by_handle
from fakecuda._runtime.errors import CudaError, invalid_value, unsupported
from fakecuda._runtime.graphs import operations
from fakecuda._runtime.graphs.executable import Executable
from fakecuda._runtime.graphs.graph import Graph, InvalidGraph, Node, Operation
from fakecuda._runtime.graphs.updates import Mismatch
from fakecuda._runtime.state import handles
from fakecuda._runtime.streams.capture_modes import refuse_unsafe_call
from fakecuda.cudart import _contexts, _regions
from fakecuda.cudart._api import graph_parameters as parameters
from fakecuda.cudart._errors import check_flags
from fakecuda.cudart._handles import uncaptured_stream
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types

_AUTO_FREE, _UPLOAD, _DEVICE_LAUNCH, _USE_NODE_PRIORITY = 1, 2, 4, 8  # cudaGraphInstantiateFlags


@api
def cudaGraphInstantiate(graph: int, flags: int) -> int:
    check_flags(flags, _AUTO_FREE | _DEVICE_LAUNCH | _USE_NODE_PRIORITY)  # an upload needs a struct with a stream
    if flags & _DEVICE_LAUNCH and flags & _AUTO_FREE:
        raise invalid_value("a graph that is launched from the device cannot free its memory on launch")
    if flags & _DEVICE_LAUNCH:
        raise unsupported("launching graphs from the device")
    _contexts.usable_context()
    refuse_unsafe_call()
    return handles.keep(Executable(by_handle(Graph, graph), bool(flags & _AUTO_FREE), bool(flags & _USE_NODE_PRIORITY)))


@api
def cudaGraphInstantiateWithFlags(graph: int, flags: int) -> int:
    return cudaGraphInstantiate(graph, flags)


@api
def cudaGraphInstantiateWithParams(graph: int, instantiateParams: Struct) -> int:
    results = types.cudaGraphInstantiateResult
    instantiateParams.errNode_out, instantiateParams.result_out = 0, results.cudaGraphInstantiateError
    try:
        handle = cudaGraphInstantiate(graph, instantiateParams.flags & ~_UPLOAD)
    except InvalidGraph as error:
        instantiateParams.errNode_out, instantiateParams.result_out = error.node, error.reason
        raise
    if instantiateParams.flags & _UPLOAD:
        cudaGraphUpload(handle, instantiateParams.uploadStream)
    instantiateParams.result_out = results.cudaGraphInstantiateSuccess
    return handle


@api
def cudaGraphExecGetFlags(graphExec: int) -> int:
    """A GPU reports neither the upload nor the use of priorities."""
    return _AUTO_FREE if by_handle(Executable, graphExec).frees_on_launch else 0


@api
def cudaGraphExecDestroy(graphExec: int) -> None:
    refuse_unsafe_call()
    by_handle(Executable, graphExec).destroy()


@api
def cudaGraphUpload(graphExec: int, stream: int) -> None:
    executable = by_handle(Executable, graphExec)
    uncaptured_stream(stream)
    executable.footprint.upload()


@api
def cudaGraphLaunch(graphExec: int, stream: int) -> None:
    by_handle(Executable, graphExec).launch(uncaptured_stream(stream))


@api
def cudaGraphExecUpdate(hGraphExec: int, hGraph: int) -> OptionalOutput:
    try:
        by_handle(Executable, hGraphExec).update(by_handle(Graph, hGraph))
    except Mismatch as mismatch:
        result = types.cudaGraphExecUpdateResultInfo(
            result=mismatch.reason, errorNode=mismatch.node, errorFromNode=mismatch.dependency
        )
        raise CudaError(mismatch.code, outputs=(result,)) from None
    return types.cudaGraphExecUpdateResultInfo()


@api
def cudaGraphNodeGetEnabled(hGraphExec: int, hNode: int) -> int:
    return by_handle(Executable, hGraphExec).is_enabled(by_handle(Node, hNode))


@api
def cudaGraphNodeSetEnabled(hGraphExec: int, hNode: int, isEnabled: int) -> None:
    by_handle(Executable, hGraphExec).set_enabled(by_handle(Node, hNode), bool(isEnabled))


def _set(executable: int, node: int, operation: Operation) -> None:
    by_handle(Executable, executable).set_operation(by_handle(Node, node), operation)


@api
def cudaGraphExecNodeSetParams(graphExec: int, node: int, nodeParams: Struct) -> None:
    _set(graphExec, node, parameters.operation_described(nodeParams))


@api
def cudaGraphExecKernelNodeSetParams(hGraphExec: int, node: int, pNodeParams: Struct) -> None:
    _set(hGraphExec, node, parameters.kernel(pNodeParams))


@api
def cudaGraphExecMemcpyNodeSetParams(hGraphExec: int, node: int, pNodeParams: Struct) -> None:
    _set(hGraphExec, node, parameters.box_copy(pNodeParams))


@api
def cudaGraphExecMemcpyNodeSetParams1D(hGraphExec: int, node: int, dst: int, src: int, count: int, kind: int) -> None:
    _set(hGraphExec, node, parameters.linear_copy(_regions.linear_ends(dst, src, count, kind)))


@api
def cudaGraphExecMemcpyNodeSetParamsToSymbol(
    hGraphExec: int, node: int, symbol: int, src: int, count: int, offset: int, kind: int
) -> None:
    _set(hGraphExec, node, parameters.linear_copy(_regions.ends_to_symbol(symbol, src, count, offset, kind)))


@api
def cudaGraphExecMemcpyNodeSetParamsFromSymbol(
    hGraphExec: int, node: int, dst: int, symbol: int, count: int, offset: int, kind: int
) -> None:
    _set(hGraphExec, node, parameters.linear_copy(_regions.ends_from_symbol(dst, symbol, count, offset, kind)))


@api
def cudaGraphExecMemsetNodeSetParams(hGraphExec: int, node: int, pNodeParams: Struct) -> None:
    _set(hGraphExec, node, parameters.fill(pNodeParams))


@api
def cudaGraphExecHostNodeSetParams(hGraphExec: int, node: int, pNodeParams: Struct) -> None:
    _set(hGraphExec, node, parameters.host(pNodeParams))


@api
def cudaGraphExecChildGraphNodeSetParams(hGraphExec: int, node: int, childGraph: int) -> None:
    _set(hGraphExec, node, operations.ChildOperation(by_handle(Graph, childGraph)))


@api
def cudaGraphExecEventRecordNodeSetEvent(hGraphExec: int, hNode: int, event: int) -> None:
    _set(hGraphExec, hNode, parameters.record(event))


@api
def cudaGraphExecEventWaitNodeSetEvent(hGraphExec: int, hNode: int, event: int) -> None:
    _set(hGraphExec, hNode, parameters.wait(event))
