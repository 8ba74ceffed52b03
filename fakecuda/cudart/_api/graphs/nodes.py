"""Adding nodes to a graph, and getting and setting their parameters."""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda._abi import Pointer, Struct
from fakecuda._cuda_abi import nodes
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._cuda_abi.launch_attributes import describe_value, read_value
from fakecuda._runtime import by_handle
from fakecuda._runtime.graphs import allocations, conditionals, operations
from fakecuda._runtime.graphs.graph import Graph, Node, Operation
from fakecuda._runtime.graphs.kernel_attributes import (
    copy_kernel_attributes,
    get_kernel_attribute,
    set_kernel_attribute,
)
from fakecuda.cudart import _contexts, _regions
from fakecuda.cudart._api.graphs import parameters
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types


@api
def cudaGraphAddNode(
    graph: int, pDependencies: Pointer, dependencyData: Pointer, numDependencies: int, nodeParams: Struct
) -> int:
    return nodes.add_any(graph, pDependencies, dependencyData, numDependencies, nodeParams, parameters.MAKERS)


@api
def cudaGraphNodeSetParams(node: int, nodeParams: Struct) -> None:
    nodes.change(node, nodes.operation_described(nodeParams, parameters.MAKERS))


@api
def cudaGraphAddEmptyNode(graph: int, pDependencies: Pointer, numDependencies: int) -> int:
    return nodes.add(graph, pDependencies, numDependencies, Operation())


@api
def cudaGraphAddKernelNode(graph: int, pDependencies: Pointer, numDependencies: int, pNodeParams: Struct) -> int:
    return nodes.add(graph, pDependencies, numDependencies, parameters.kernel(pNodeParams))


@api
def cudaGraphKernelNodeGetParams(node: int) -> Any:
    return parameters.describe_kernel(node)


@api
def cudaGraphKernelNodeSetParams(node: int, pNodeParams: Struct) -> None:
    nodes.change(node, parameters.kernel(pNodeParams))


@api
def cudaGraphKernelNodeGetAttribute(hNode: int, attr: int) -> Any:
    return describe_value(get_kernel_attribute(by_handle(Node, hNode), attr), types.cudaLaunchAttributeValue)


@api
def cudaGraphKernelNodeSetAttribute(hNode: int, attr: int, value: Struct) -> None:
    set_kernel_attribute(by_handle(Node, hNode), attr, read_value(attr, value))


@api
def cudaGraphKernelNodeCopyAttributes(hDst: int, hSrc: int) -> None:
    copy_kernel_attributes(by_handle(Node, hDst), by_handle(Node, hSrc))


@api
def cudaGraphAddMemcpyNode(graph: int, pDependencies: Pointer, numDependencies: int, pCopyParams: Struct) -> int:
    return nodes.add(graph, pDependencies, numDependencies, parameters.box_copy(pCopyParams))


@api
def cudaGraphAddMemcpyNode1D(
    graph: int, pDependencies: Pointer, numDependencies: int, dst: int, src: int, count: int, kind: int
) -> int:
    return nodes.add(
        graph, pDependencies, numDependencies, parameters.linear_copy(_regions.linear_ends(dst, src, count, kind))
    )


@api
def cudaGraphAddMemcpyNodeToSymbol(
    graph: int, pDependencies: Pointer, numDependencies: int, symbol: int, src: int, count: int, offset: int, kind: int
) -> int:
    ends = _regions.ends_to_symbol(symbol, src, count, offset, kind)
    return nodes.add(graph, pDependencies, numDependencies, parameters.linear_copy(ends))


@api
def cudaGraphAddMemcpyNodeFromSymbol(
    graph: int, pDependencies: Pointer, numDependencies: int, dst: int, symbol: int, count: int, offset: int, kind: int
) -> int:
    ends = _regions.ends_from_symbol(dst, symbol, count, offset, kind)
    return nodes.add(graph, pDependencies, numDependencies, parameters.linear_copy(ends))


@api
def cudaGraphMemcpyNodeGetParams(node: int) -> Any:
    return parameters.describe_copy(by_handle(Node, node).operation_as(operations.CopyOperation).description)


@api
def cudaGraphMemcpyNodeSetParams(node: int, pNodeParams: Struct) -> None:
    nodes.change(node, parameters.box_copy(pNodeParams))


@api
def cudaGraphMemcpyNodeSetParams1D(node: int, dst: int, src: int, count: int, kind: int) -> None:
    nodes.change(node, parameters.linear_copy(_regions.linear_ends(dst, src, count, kind)))


@api
def cudaGraphMemcpyNodeSetParamsToSymbol(node: int, symbol: int, src: int, count: int, offset: int, kind: int) -> None:
    nodes.change(node, parameters.linear_copy(_regions.ends_to_symbol(symbol, src, count, offset, kind)))


@api
def cudaGraphMemcpyNodeSetParamsFromSymbol(
    node: int, dst: int, symbol: int, count: int, offset: int, kind: int
) -> None:
    nodes.change(node, parameters.linear_copy(_regions.ends_from_symbol(dst, symbol, count, offset, kind)))


@api
def cudaGraphAddMemsetNode(graph: int, pDependencies: Pointer, numDependencies: int, pMemsetParams: Struct) -> int:
    return nodes.add(graph, pDependencies, numDependencies, nodes.fill(pMemsetParams))


@api
def cudaGraphMemsetNodeGetParams(node: int) -> Any:
    return nodes.describe_fill(node, types.cudaMemsetParams)


@api
def cudaGraphMemsetNodeSetParams(node: int, pNodeParams: Struct) -> None:
    nodes.change(node, nodes.fill(pNodeParams))


@api
def cudaGraphAddHostNode(graph: int, pDependencies: Pointer, numDependencies: int, pNodeParams: Struct) -> int:
    return nodes.add(graph, pDependencies, numDependencies, nodes.host(pNodeParams))


@api
def cudaGraphHostNodeGetParams(node: int) -> Any:
    return nodes.describe_host(node, types.cudaHostNodeParams)


@api
def cudaGraphHostNodeSetParams(node: int, pNodeParams: Struct) -> None:
    nodes.change(node, nodes.host(pNodeParams))


@api
def cudaGraphAddChildGraphNode(graph: int, pDependencies: Pointer, numDependencies: int, childGraph: int) -> int:
    return nodes.add(graph, pDependencies, numDependencies, nodes.child(childGraph))


@api
def cudaGraphChildGraphNodeGetGraph(node: int) -> int:
    return by_handle(Node, node).operation_as(operations.ChildOperation).graphs[0].handle


@api
def cudaGraphAddEventRecordNode(graph: int, pDependencies: Pointer, numDependencies: int, event: int) -> int:
    return nodes.add(graph, pDependencies, numDependencies, nodes.record(event))


@api
def cudaGraphEventRecordNodeGetEvent(node: int) -> int:
    return by_handle(Node, node).operation_as(operations.RecordOperation).event.handle


@api
def cudaGraphEventRecordNodeSetEvent(node: int, event: int) -> None:
    nodes.change(node, nodes.record(event))


@api
def cudaGraphAddEventWaitNode(graph: int, pDependencies: Pointer, numDependencies: int, event: int) -> int:
    return nodes.add(graph, pDependencies, numDependencies, nodes.wait(event))


@api
def cudaGraphEventWaitNodeGetEvent(node: int) -> int:
    return by_handle(Node, node).operation_as(operations.WaitOperation).event.handle


@api
def cudaGraphEventWaitNodeSetEvent(node: int, event: int) -> None:
    nodes.change(node, nodes.wait(event))


@api
def cudaGraphAddMemAllocNode(graph: int, pDependencies: Pointer, numDependencies: int, nodeParams: Struct) -> int:
    return nodes.add_allocation(graph, pDependencies, numDependencies, nodeParams)


@api
def cudaGraphMemAllocNodeGetParams(node: int) -> Any:
    return nodes.describe_allocation(node, types.cudaMemAllocNodeParams, types.cudaMemAccessDesc)


@api
def cudaGraphAddMemFreeNode(graph: int, pDependencies: Pointer, numDependencies: int, dptr: int) -> int:
    return nodes.add(graph, pDependencies, numDependencies, allocations.FreeOperation(dptr))


@api
def cudaGraphMemFreeNodeGetParams(node: int) -> Any:
    return ctypes.c_uint64(by_handle(Node, node).operation_as(allocations.FreeOperation).allocation.address)


@api
def cudaGraphConditionalHandleCreate(graph: int, defaultLaunchValue: int, flags: int) -> int:
    check_flags(flags, types.cudaGraphConditionalHandleFlags.cudaGraphCondAssignDefault)
    default = defaultLaunchValue if flags else None
    return conditionals.Condition(by_handle(Graph, graph), _contexts.usable_context(), default).handle
