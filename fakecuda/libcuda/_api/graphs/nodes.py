"""Adding nodes to a graph, and getting and setting their parameters."""

from __future__ import annotations

from typing import Any

from fakecuda._abi import Pointer, Struct
from fakecuda._cuda_abi import nodes
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._cuda_abi.launch_attributes import describe_value, read_value
from fakecuda._runtime import by_handle
from fakecuda._runtime.graphs import allocations, conditionals, kernel_attributes, operations
from fakecuda._runtime.graphs.graph import Graph, Node, Operation
from fakecuda.libcuda._api.graphs import parameters
from fakecuda.libcuda._handles import find_context
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types


@api
def cuGraphAddNode(
    hGraph: int, dependencies: Pointer, dependencyData: Pointer, numDependencies: int, nodeParams: Struct
) -> int:
    return nodes.add_any(hGraph, dependencies, dependencyData, numDependencies, nodeParams, parameters.MAKERS)


@api
def cuGraphAddNode_v1(hGraph: int, dependencies: Pointer, numDependencies: int, nodeParams: Struct) -> int:
    return nodes.add_any(hGraph, dependencies, None, numDependencies, nodeParams, parameters.MAKERS)


@api
def cuGraphNodeSetParams(hNode: int, nodeParams: Struct) -> None:
    nodes.change(hNode, nodes.operation_described(nodeParams, parameters.MAKERS))


@api
def cuGraphAddEmptyNode(hGraph: int, dependencies: Pointer, numDependencies: int) -> int:
    return nodes.add(hGraph, dependencies, numDependencies, Operation())


@api
def cuGraphAddKernelNode(hGraph: int, dependencies: Pointer, numDependencies: int, nodeParams: Struct) -> int:
    return nodes.add(hGraph, dependencies, numDependencies, parameters.kernel(nodeParams))


@api
def cuGraphKernelNodeGetParams(hNode: int) -> Any:
    return parameters.describe_kernel(hNode)


@api
def cuGraphKernelNodeSetParams(hNode: int, nodeParams: Struct) -> None:
    nodes.change(hNode, parameters.kernel(nodeParams))


@api
def cuGraphAddKernelNode_v1(hGraph: int, dependencies: Pointer, numDependencies: int, nodeParams: Struct) -> int:
    return nodes.add(hGraph, dependencies, numDependencies, parameters.kernel(nodeParams))


@api
def cuGraphKernelNodeGetParams_v1(hNode: int) -> Any:
    return types.CUDA_KERNEL_NODE_PARAMS_v1.from_buffer_copy(parameters.describe_kernel(hNode))


@api
def cuGraphKernelNodeSetParams_v1(hNode: int, nodeParams: Struct) -> None:
    nodes.change(hNode, parameters.kernel(nodeParams))


@api
def cuGraphKernelNodeGetAttribute(hNode: int, attr: int) -> Any:
    value = kernel_attributes.get_kernel_attribute(by_handle(Node, hNode), attr)
    return describe_value(value, types.CUlaunchAttributeValue)


@api
def cuGraphKernelNodeSetAttribute(hNode: int, attr: int, value: Struct) -> None:
    kernel_attributes.set_kernel_attribute(by_handle(Node, hNode), attr, read_value(attr, value))


@api
def cuGraphKernelNodeCopyAttributes(dst: int, src: int) -> None:
    kernel_attributes.copy_kernel_attributes(by_handle(Node, dst), by_handle(Node, src))


@api
def cuGraphAddMemcpyNode(hGraph: int, dependencies: Pointer, numDependencies: int, copyParams: Struct, ctx: int) -> int:
    return nodes.add(hGraph, dependencies, numDependencies, parameters.copy(copyParams, ctx))


@api
def cuGraphMemcpyNodeGetParams(hNode: int) -> Any:
    return parameters.describe_copy(by_handle(Node, hNode).operation_as(operations.CopyOperation).description)


@api
def cuGraphMemcpyNodeSetParams(hNode: int, nodeParams: Struct) -> None:
    nodes.change(hNode, parameters.copy(nodeParams))


@api
def cuGraphAddMemsetNode(
    hGraph: int, dependencies: Pointer, numDependencies: int, memsetParams: Struct, ctx: int
) -> int:
    return nodes.add(hGraph, dependencies, numDependencies, parameters.fill(memsetParams, ctx))


@api
def cuGraphMemsetNodeGetParams(hNode: int) -> Any:
    return nodes.describe_fill(hNode, types.CUDA_MEMSET_NODE_PARAMS)


@api
def cuGraphMemsetNodeSetParams(hNode: int, nodeParams: Struct) -> None:
    nodes.change(hNode, nodes.fill(nodeParams))


@api
def cuGraphAddHostNode(hGraph: int, dependencies: Pointer, numDependencies: int, nodeParams: Struct) -> int:
    return nodes.add(hGraph, dependencies, numDependencies, nodes.host(nodeParams))


@api
def cuGraphHostNodeGetParams(hNode: int) -> Any:
    return nodes.describe_host(hNode, types.CUDA_HOST_NODE_PARAMS)


@api
def cuGraphHostNodeSetParams(hNode: int, nodeParams: Struct) -> None:
    nodes.change(hNode, nodes.host(nodeParams))


@api
def cuGraphAddChildGraphNode(hGraph: int, dependencies: Pointer, numDependencies: int, childGraph: int) -> int:
    return nodes.add(hGraph, dependencies, numDependencies, nodes.child(childGraph))


@api
def cuGraphChildGraphNodeGetGraph(hNode: int) -> int:
    return by_handle(Node, hNode).operation_as(operations.ChildOperation).graphs[0].handle


@api
def cuGraphAddEventRecordNode(hGraph: int, dependencies: Pointer, numDependencies: int, event: int) -> int:
    return nodes.add(hGraph, dependencies, numDependencies, nodes.record(event))


@api
def cuGraphEventRecordNodeGetEvent(hNode: int) -> int:
    return by_handle(Node, hNode).operation_as(operations.RecordOperation).event.handle


@api
def cuGraphEventRecordNodeSetEvent(hNode: int, event: int) -> None:
    nodes.change(hNode, nodes.record(event))


@api
def cuGraphAddEventWaitNode(hGraph: int, dependencies: Pointer, numDependencies: int, event: int) -> int:
    return nodes.add(hGraph, dependencies, numDependencies, nodes.wait(event))


@api
def cuGraphEventWaitNodeGetEvent(hNode: int) -> int:
    return by_handle(Node, hNode).operation_as(operations.WaitOperation).event.handle


@api
def cuGraphEventWaitNodeSetEvent(hNode: int, event: int) -> None:
    nodes.change(hNode, nodes.wait(event))


@api
def cuGraphAddBatchMemOpNode(hGraph: int, dependencies: Pointer, numDependencies: int, nodeParams: Struct) -> int:
    return nodes.add(hGraph, dependencies, numDependencies, parameters.batch(nodeParams))


@api
def cuGraphBatchMemOpNodeGetParams(hNode: int) -> Any:
    return parameters.describe_batch(by_handle(Node, hNode).operation_as(operations.BatchOperation))


@api
def cuGraphBatchMemOpNodeSetParams(hNode: int, nodeParams: Struct) -> None:
    nodes.change(hNode, parameters.batch(nodeParams))


@api
def cuGraphAddMemAllocNode(hGraph: int, dependencies: Pointer, numDependencies: int, nodeParams: Struct) -> int:
    return nodes.add_allocation(hGraph, dependencies, numDependencies, nodeParams)


@api
def cuGraphMemAllocNodeGetParams(hNode: int) -> Any:
    return nodes.describe_allocation(hNode, types.CUDA_MEM_ALLOC_NODE_PARAMS, types.CUmemAccessDesc)


@api
def cuGraphAddMemFreeNode(hGraph: int, dependencies: Pointer, numDependencies: int, dptr: int) -> int:
    return nodes.add(hGraph, dependencies, numDependencies, allocations.FreeOperation(dptr))


@api
def cuGraphMemFreeNodeGetParams(hNode: int) -> int:
    return by_handle(Node, hNode).operation_as(allocations.FreeOperation).allocation.address


@api
def cuGraphConditionalHandleCreate(hGraph: int, ctx: int, defaultLaunchValue: int, flags: int) -> int:
    check_flags(flags, types.CU_GRAPH_COND_ASSIGN_DEFAULT)
    default = defaultLaunchValue if flags else None
    return conditionals.Condition(by_handle(Graph, hGraph), find_context(ctx), default).handle
