"""Instantiating, updating and launching graphs."""

from __future__ import annotations

from fakecuda._runtime.errors import CudaError, invalid_value, unsupported
from fakecuda.cudart import _contexts, _regions
from fakecuda.cudart._abi import types
from fakecuda.cudart._abi.functions import OptionalOutput, api
from fakecuda.cudart._abi.types import Struct
from fakecuda.cudart._api import graph_parameters as parameters
from fakecuda.cudart._errors import check_flags
from fakecuda.cudart._graphs import capture, operations
from fakecuda.cudart._graphs.executable import Executable, executables
from fakecuda.cudart._graphs.graph import InvalidGraph, Operation, graphs, nodes
from fakecuda.cudart._graphs.updates import Mismatch

_AUTO_FREE, _UPLOAD, _DEVICE_LAUNCH, _USE_NODE_PRIORITY = 1, 2, 4, 8  # cudaGraphInstantiateFlags


@api
def cudaGraphInstantiate(graph: int, flags: int) -> int:
    check_flags(flags, _AUTO_FREE | _DEVICE_LAUNCH | _USE_NODE_PRIORITY)  # an upload needs a struct with a stream
    if flags & _DEVICE_LAUNCH and flags & _AUTO_FREE:
        raise invalid_value("a graph that is launched from the device cannot free its memory on launch")
    if flags & _DEVICE_LAUNCH:
        raise unsupported("launching graphs from the device")
    _contexts.usable_context()
    capture.refuse_unsafe_call()
    return executables.add(Executable(graphs[graph], bool(flags & _AUTO_FREE), bool(flags & _USE_NODE_PRIORITY)))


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
    return _AUTO_FREE if executables[graphExec].frees_on_launch else 0


@api
def cudaGraphExecDestroy(graphExec: int) -> None:
    capture.refuse_unsafe_call()
    executables.remove(graphExec).destroy()


@api
def cudaGraphUpload(graphExec: int, stream: int) -> None:
    executable = executables[graphExec]
    capture.uncaptured_stream(stream)
    executable.footprint.upload()


@api
def cudaGraphLaunch(graphExec: int, stream: int) -> None:
    executables[graphExec].launch(capture.uncaptured_stream(stream))


@api
def cudaGraphExecUpdate(hGraphExec: int, hGraph: int) -> OptionalOutput:
    try:
        executables[hGraphExec].update(graphs[hGraph])
    except Mismatch as mismatch:
        result = types.cudaGraphExecUpdateResultInfo(
            result=mismatch.reason, errorNode=mismatch.node, errorFromNode=mismatch.dependency
        )
        raise CudaError(mismatch.code, outputs=(result,)) from None
    return types.cudaGraphExecUpdateResultInfo()


@api
def cudaGraphNodeGetEnabled(hGraphExec: int, hNode: int) -> int:
    return executables[hGraphExec].is_enabled(nodes[hNode])


@api
def cudaGraphNodeSetEnabled(hGraphExec: int, hNode: int, isEnabled: int) -> None:
    executables[hGraphExec].set_enabled(nodes[hNode], bool(isEnabled))


def _set(executable: int, node: int, operation: Operation) -> None:
    executables[executable].set_operation(nodes[node], operation)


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
    _set(hGraphExec, node, parameters.linear_copy(_regions.linear_ends(dst, src, count, kind), kind))


@api
def cudaGraphExecMemcpyNodeSetParamsToSymbol(
    hGraphExec: int, node: int, symbol: int, src: int, count: int, offset: int, kind: int
) -> None:
    _set(hGraphExec, node, parameters.linear_copy(_regions.ends_to_symbol(symbol, src, count, offset, kind), kind))


@api
def cudaGraphExecMemcpyNodeSetParamsFromSymbol(
    hGraphExec: int, node: int, dst: int, symbol: int, count: int, offset: int, kind: int
) -> None:
    _set(hGraphExec, node, parameters.linear_copy(_regions.ends_from_symbol(dst, symbol, count, offset, kind), kind))


@api
def cudaGraphExecMemsetNodeSetParams(hGraphExec: int, node: int, pNodeParams: Struct) -> None:
    _set(hGraphExec, node, parameters.fill(pNodeParams))


@api
def cudaGraphExecHostNodeSetParams(hGraphExec: int, node: int, pNodeParams: Struct) -> None:
    _set(hGraphExec, node, parameters.host(pNodeParams))


@api
def cudaGraphExecChildGraphNodeSetParams(hGraphExec: int, node: int, childGraph: int) -> None:
    _set(hGraphExec, node, operations.ChildOperation(graphs[childGraph]))


@api
def cudaGraphExecEventRecordNodeSetEvent(hGraphExec: int, hNode: int, event: int) -> None:
    _set(hGraphExec, hNode, parameters.record(event))


@api
def cudaGraphExecEventWaitNodeSetEvent(hGraphExec: int, hNode: int, event: int) -> None:
    _set(hGraphExec, hNode, parameters.wait(event))
