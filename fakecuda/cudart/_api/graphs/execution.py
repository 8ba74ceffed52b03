"""Instantiating, updating and launching graphs."""

from __future__ import annotations

from fakecuda._abi import OptionalOutput, Struct
from fakecuda._cuda_abi import nodes
from fakecuda._runtime import by_handle
from fakecuda._runtime.graphs.executable import Executable, InstantiateFlags
from fakecuda._runtime.graphs.graph import Graph, InvalidGraph, Node
from fakecuda._runtime.state import handles
from fakecuda.cudart import _contexts, _regions
from fakecuda.cudart._api.graphs import parameters
from fakecuda.cudart._handles import find_stream
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types


@api
def cudaGraphInstantiate(graph: int, flags: int) -> int:
    _contexts.usable_context()
    return handles.keep(Executable(by_handle(Graph, graph), flags))


@api
def cudaGraphInstantiateWithFlags(graph: int, flags: int) -> int:
    return cudaGraphInstantiate(graph, flags)


@api
def cudaGraphInstantiateWithParams(graph: int, instantiateParams: Struct) -> int:
    results = types.cudaGraphInstantiateResult
    instantiateParams.errNode_out, instantiateParams.result_out = 0, results.cudaGraphInstantiateError
    try:
        handle = cudaGraphInstantiate(graph, instantiateParams.flags & ~InstantiateFlags.UPLOAD.value)
    except InvalidGraph as error:
        instantiateParams.errNode_out, instantiateParams.result_out = error.node, error.reason
        raise
    if instantiateParams.flags & InstantiateFlags.UPLOAD.value:
        cudaGraphUpload(handle, instantiateParams.uploadStream)
    instantiateParams.result_out = results.cudaGraphInstantiateSuccess
    return handle


@api
def cudaGraphExecGetFlags(graphExec: int) -> int:
    return by_handle(Executable, graphExec).flags


@api
def cudaGraphExecDestroy(graphExec: int) -> None:
    by_handle(Executable, graphExec).destroy()


@api
def cudaGraphUpload(graphExec: int, stream: int) -> None:
    by_handle(Executable, graphExec).upload(find_stream(stream))


@api
def cudaGraphLaunch(graphExec: int, stream: int) -> None:
    by_handle(Executable, graphExec).launch(find_stream(stream))


@api
def cudaGraphExecUpdate(hGraphExec: int, hGraph: int) -> OptionalOutput:
    return nodes.update(hGraphExec, hGraph, types.cudaGraphExecUpdateResultInfo)


@api
def cudaGraphNodeGetEnabled(hGraphExec: int, hNode: int) -> int:
    return by_handle(Executable, hGraphExec).is_enabled(by_handle(Node, hNode))


@api
def cudaGraphNodeSetEnabled(hGraphExec: int, hNode: int, isEnabled: int) -> None:
    by_handle(Executable, hGraphExec).set_enabled(by_handle(Node, hNode), bool(isEnabled))


@api
def cudaGraphExecNodeSetParams(graphExec: int, node: int, nodeParams: Struct) -> None:
    nodes.change_in_executable(graphExec, node, nodes.operation_described(nodeParams, parameters.MAKERS))


@api
def cudaGraphExecKernelNodeSetParams(hGraphExec: int, node: int, pNodeParams: Struct) -> None:
    nodes.change_in_executable(hGraphExec, node, parameters.kernel(pNodeParams))


@api
def cudaGraphExecMemcpyNodeSetParams(hGraphExec: int, node: int, pNodeParams: Struct) -> None:
    nodes.change_in_executable(hGraphExec, node, parameters.box_copy(pNodeParams))


@api
def cudaGraphExecMemcpyNodeSetParams1D(hGraphExec: int, node: int, dst: int, src: int, count: int, kind: int) -> None:
    nodes.change_in_executable(hGraphExec, node, parameters.linear_copy(_regions.linear_ends(dst, src, count, kind)))


@api
def cudaGraphExecMemcpyNodeSetParamsToSymbol(
    hGraphExec: int, node: int, symbol: int, src: int, count: int, offset: int, kind: int
) -> None:
    nodes.change_in_executable(
        hGraphExec, node, parameters.linear_copy(_regions.ends_to_symbol(symbol, src, count, offset, kind))
    )


@api
def cudaGraphExecMemcpyNodeSetParamsFromSymbol(
    hGraphExec: int, node: int, dst: int, symbol: int, count: int, offset: int, kind: int
) -> None:
    nodes.change_in_executable(
        hGraphExec, node, parameters.linear_copy(_regions.ends_from_symbol(dst, symbol, count, offset, kind))
    )


@api
def cudaGraphExecMemsetNodeSetParams(hGraphExec: int, node: int, pNodeParams: Struct) -> None:
    nodes.change_in_executable(hGraphExec, node, nodes.fill(pNodeParams))


@api
def cudaGraphExecHostNodeSetParams(hGraphExec: int, node: int, pNodeParams: Struct) -> None:
    nodes.change_in_executable(hGraphExec, node, nodes.host(pNodeParams))


@api
def cudaGraphExecChildGraphNodeSetParams(hGraphExec: int, node: int, childGraph: int) -> None:
    nodes.change_in_executable(hGraphExec, node, nodes.child(childGraph))


@api
def cudaGraphExecEventRecordNodeSetEvent(hGraphExec: int, hNode: int, event: int) -> None:
    nodes.change_in_executable(hGraphExec, hNode, nodes.record(event))


@api
def cudaGraphExecEventWaitNodeSetEvent(hGraphExec: int, hNode: int, event: int) -> None:
    nodes.change_in_executable(hGraphExec, hNode, nodes.wait(event))
