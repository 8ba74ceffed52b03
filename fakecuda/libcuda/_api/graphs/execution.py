"""Instantiating, updating and launching graphs."""

from __future__ import annotations

from fakecuda._abi import OptionalOutput, Struct, needs
from fakecuda._cuda_abi import nodes
from fakecuda._runtime import CudaError, by_handle
from fakecuda._runtime.graphs.executable import Executable, InstantiateFlags
from fakecuda._runtime.graphs.graph import Graph, InvalidGraph, Node
from fakecuda._runtime.graphs.updates import Mismatch
from fakecuda._runtime.state import handles
from fakecuda.libcuda._api.graphs import parameters
from fakecuda.libcuda._handles import find_stream, usable_context
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types


@api
def cuGraphInstantiateWithFlags(hGraph: int, flags: int) -> int:
    usable_context()
    return handles.keep(Executable(by_handle(Graph, hGraph), flags))


@api
def cuGraphInstantiateWithParams(hGraph: int, instantiateParams: Struct) -> int:
    results = types.CUgraphInstantiateResult
    instantiateParams.hErrNode_out, instantiateParams.result_out = 0, results.CUDA_GRAPH_INSTANTIATE_ERROR
    try:
        handle = cuGraphInstantiateWithFlags(hGraph, instantiateParams.flags & ~InstantiateFlags.UPLOAD.value)
    except InvalidGraph as error:
        instantiateParams.hErrNode_out, instantiateParams.result_out = error.node, error.reason
        raise
    if instantiateParams.flags & InstantiateFlags.UPLOAD.value:
        cuGraphUpload(handle, instantiateParams.hUploadStream)
    instantiateParams.result_out = results.CUDA_GRAPH_INSTANTIATE_SUCCESS
    return handle


@api
@needs("phGraphExec")
def cuGraphInstantiate_v2(hGraph: int, bufferSize: int) -> tuple[int, int, bytes | None]:
    def log(text: str) -> bytes | None:
        return text.encode()[: bufferSize - 1] + b"\0" if bufferSize else None

    try:
        return cuGraphInstantiateWithFlags(hGraph, 0), 0, log("")
    except InvalidGraph as error:
        raise CudaError(error.code, error.detail, outputs=(None, error.node, log(error.detail))) from None


@api
@needs("phGraphExec")
def cuGraphInstantiate_v1(hGraph: int, bufferSize: int) -> tuple[int, int, bytes | None]:
    return cuGraphInstantiate_v2(hGraph, bufferSize)


@api
def cuGraphExecGetFlags(hGraphExec: int) -> int:
    return by_handle(Executable, hGraphExec).flags


@api
def cuGraphExecDestroy(hGraphExec: int) -> None:
    by_handle(Executable, hGraphExec).destroy()


@api
def cuGraphUpload(hGraphExec: int, hStream: int) -> None:
    by_handle(Executable, hGraphExec).upload(find_stream(hStream))


@api
def cuGraphLaunch(hGraphExec: int, hStream: int) -> None:
    by_handle(Executable, hGraphExec).launch(find_stream(hStream))


@api
def cuGraphExecUpdate(hGraphExec: int, hGraph: int) -> OptionalOutput:
    return nodes.update(hGraphExec, hGraph, types.CUgraphExecUpdateResultInfo)


@api
def cuGraphExecUpdate_v1(hGraphExec: int, hGraph: int) -> tuple[int, int]:
    try:
        by_handle(Executable, hGraphExec).update(by_handle(Graph, hGraph))
    except Mismatch as mismatch:
        raise CudaError(mismatch.code, outputs=(mismatch.node or 0, mismatch.reason)) from None
    return 0, 0


@api
def cuGraphNodeGetEnabled(hGraphExec: int, hNode: int) -> int:
    return by_handle(Executable, hGraphExec).is_enabled(by_handle(Node, hNode))


@api
def cuGraphNodeSetEnabled(hGraphExec: int, hNode: int, isEnabled: int) -> None:
    by_handle(Executable, hGraphExec).set_enabled(by_handle(Node, hNode), bool(isEnabled))


@api
def cuGraphExecNodeSetParams(hGraphExec: int, hNode: int, nodeParams: Struct) -> None:
    nodes.change_in_executable(hGraphExec, hNode, nodes.operation_described(nodeParams, parameters.MAKERS))


@api
def cuGraphExecKernelNodeSetParams(hGraphExec: int, hNode: int, nodeParams: Struct) -> None:
    nodes.change_in_executable(hGraphExec, hNode, parameters.kernel(nodeParams))


@api
def cuGraphExecKernelNodeSetParams_v1(hGraphExec: int, hNode: int, nodeParams: Struct) -> None:
    nodes.change_in_executable(hGraphExec, hNode, parameters.kernel(nodeParams))


@api
def cuGraphExecMemcpyNodeSetParams(hGraphExec: int, hNode: int, copyParams: Struct, ctx: int) -> None:
    nodes.change_in_executable(hGraphExec, hNode, parameters.copy(copyParams, ctx))


@api
def cuGraphExecMemsetNodeSetParams(hGraphExec: int, hNode: int, memsetParams: Struct, ctx: int) -> None:
    nodes.change_in_executable(hGraphExec, hNode, parameters.fill(memsetParams, ctx))


@api
def cuGraphExecHostNodeSetParams(hGraphExec: int, hNode: int, nodeParams: Struct) -> None:
    nodes.change_in_executable(hGraphExec, hNode, nodes.host(nodeParams))


@api
def cuGraphExecChildGraphNodeSetParams(hGraphExec: int, hNode: int, childGraph: int) -> None:
    nodes.change_in_executable(hGraphExec, hNode, nodes.child(childGraph))


@api
def cuGraphExecEventRecordNodeSetEvent(hGraphExec: int, hNode: int, event: int) -> None:
    nodes.change_in_executable(hGraphExec, hNode, nodes.record(event))


@api
def cuGraphExecEventWaitNodeSetEvent(hGraphExec: int, hNode: int, event: int) -> None:
    nodes.change_in_executable(hGraphExec, hNode, nodes.wait(event))


@api
def cuGraphExecBatchMemOpNodeSetParams(hGraphExec: int, hNode: int, nodeParams: Struct) -> None:
    nodes.change_in_executable(hGraphExec, hNode, parameters.batch(nodeParams))
