"""Nodes that one API makes and the other reads, and the older versions of the driver's calls."""

import ctypes

import numpy as np
import pytest
from support import runtime_api
from support.driver_api import Result, add, ok, streams
from support.runtime_api import download, upload

from fakecuda import cudart
from fakecuda import libcuda as cu

pytestmark = pytest.mark.usefixtures("fresh_context")


def run(graph):
    ok(cu.cuGraphLaunch(ok(cu.cuGraphInstantiateWithFlags(graph, 0)), 0))


def test_a_kernel_node_goes_from_one_api_to_the_other_and_back():
    total, (stream,) = upload(np.zeros(1, np.int32)), streams(1)
    ok(cu.cuStreamBeginCapture_v1(stream))
    add(total, 5, stream)
    status, _, graph, (node,), count = ok(cu.cuStreamGetCaptureInfo_v2(stream))
    assert (status, count, ok(cu.cuStreamGetCaptureInfo_v1(stream))[0]) == (1, 1, 1)
    assert ok(cu.cuStreamEndCapture(stream)) == graph
    second = ok(cu.cuGraphAddKernelNode(graph, [node], 1, ok(cu.cuGraphKernelNodeGetParams(node))))
    ok(cu.cuGraphAddKernelNode_v1(graph, [second], 1, ok(cu.cuGraphKernelNodeGetParams_v1(node))))
    parameters = runtime_api.ok(cudart.cudaGraphKernelNodeGetParams(second))
    runtime_api.ok(cudart.cudaGraphAddKernelNode(graph, [second], 1, parameters))
    run(graph)
    assert download(total) == [20]


def test_a_copy_into_an_array_counts_bytes_in_one_api_and_texels_in_the_other():
    array, graph = (
        ok(cu.cuArrayCreate(cu.CUDA_ARRAY_DESCRIPTOR(Width=8, Format=3, NumChannels=1))),
        ok(cu.cuGraphCreate(0)),
    )
    values = np.array([7, 9], np.int32)
    box = cu.CUDA_MEMCPY3D(srcMemoryType=1, srcHost=values, dstMemoryType=3, dstArray=array, dstXInBytes=12)
    box.WidthInBytes, box.Height, box.Depth = 8, 1, 1
    node = ok(cu.cuGraphAddMemcpyNode(graph, None, 0, box, 0))
    seen = runtime_api.ok(cudart.cudaGraphMemcpyNodeGetParams(node))
    assert (seen.dstArray, seen.dstPos.x, seen.extent.width, seen.kind.name) == (array, 3, 2, "cudaMemcpyHostToDevice")
    runtime_api.ok(cudart.cudaGraphMemcpyNodeSetParams(node, seen))
    assert bytes(ok(cu.cuGraphMemcpyNodeGetParams(node))) == bytes(box)
    run(graph)
    ok(cu.cuMemcpyAtoH(back := np.zeros(2, np.int32), array, 12, 8))
    assert back.tolist() == [7, 9]


def test_memset_and_allocation_nodes_read_the_same_in_both():
    graph, where = ok(cu.cuGraphCreate(0)), cu.CUmemLocation(type=1, id=0)
    asked = cu.CUDA_MEM_ALLOC_NODE_PARAMS(poolProps=cu.CUmemPoolProps(allocType=1, location=where), bytesize=64)
    asked.accessDescs, asked.accessDescCount = [cu.CUmemAccessDesc(location=where, flags=3)], 1
    allocation = ok(cu.cuGraphAddMemAllocNode(graph, None, 0, asked))
    seen = runtime_api.ok(cudart.cudaGraphMemAllocNodeGetParams(allocation))
    assert (seen.dptr, seen.bytesize, seen.accessDescs[0].flags) == (asked.dptr, 64, 3)
    fill = cu.CUDA_MEMSET_NODE_PARAMS(dst=asked.dptr, pitch=32, value=3, elementSize=4, width=2, height=2)
    node = ok(cu.cuGraphAddMemsetNode(graph, [allocation], 1, fill, 0))
    assert bytes(runtime_api.ok(cudart.cudaGraphMemsetNodeGetParams(node))) == bytes(fill)
    run(graph)
    assert download(asked.dptr + 32, 2) == [3, 3]
    ok(cu.cuMemFree(asked.dptr))


def test_older_versions_have_no_edge_data_and_other_outputs():
    graph = ok(cu.cuGraphCreate(0))
    first = ok(cu.cuGraphAddEmptyNode(graph, None, 0))
    second = ok(cu.cuGraphAddNode_v1(graph, [first], 1, cu.CUgraphNodeParams(type=5)))
    assert ok(cu.cuGraphGetEdges_v1(graph, 1)) == ([first], [second], 1)
    assert ok(cu.cuGraphNodeGetDependencies_v1(second, 1)) == ([first], 1)
    assert ok(cu.cuGraphNodeGetDependentNodes_v1(first, 1)) == ([second], 1)
    executable, *_ = ok(cu.cuGraphInstantiate_v1(graph, 0))
    assert ok(cu.cuGraphExecUpdate_v1(executable, graph)) == (0, 0)
    ok(cu.cuGraphRemoveDependencies_v1(graph, [first], [second], 1))
    assert cu.cuGraphExecUpdate_v1(executable, graph)[0] is Result.CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE


def test_the_older_instantiation_names_the_bad_node_and_cuts_its_log():
    library = ctypes.CDLL("libcuda.so.1")
    graph = ok(cu.cuGraphCreate(0))
    nodes = [ok(cu.cuGraphAddEmptyNode(graph, None, 0)) for _ in range(2)]
    ok(cu.cuGraphAddDependencies_v1(graph, nodes, nodes[::-1], 2))
    executable, node, log = ctypes.c_uint64(), ctypes.c_uint64(), ctypes.create_string_buffer(b"?" * 15)
    arguments = ctypes.byref(executable), ctypes.c_uint64(graph), ctypes.byref(node), log, ctypes.c_size_t(10)
    assert library.cuGraphInstantiate_v2(*arguments) == Result.CUDA_ERROR_INVALID_VALUE
    assert (node.value, log.raw) == (nodes[0], b"the graph\0?????\0")
