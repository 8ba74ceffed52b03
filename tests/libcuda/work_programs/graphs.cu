// nvcc: -lcuda
#include "show.cuh"

static void count_call(void *calls) { ++*(int *)calls; }

static void show_copy(CUgraphNode node) {
    CUDA_MEMCPY3D c = {};
    ROW("copy", CODE(cuGraphMemcpyNodeGetParams(node, &c)); for (size_t v : {(size_t)c.srcMemoryType, (size_t)c.dstMemoryType, c.WidthInBytes, c.Height, c.Depth, c.srcPitch, c.srcHeight, c.dstPitch, c.dstHeight, c.dstXInBytes}) CODE(v);
        CODE(c.srcHost != 0); CODE(c.srcDevice != 0); CODE(c.dstDevice - words));
}

int main() {
    start();
    CUgraph graph, clone;
    CUgraphExec exec;
    CUgraphNode nodes[8], node, first;
    CUstreamCaptureStatus status;
    CUdeviceptr p;
    size_t count = 8;
    int calls = 0, *host;
    cuMemAllocHost((void **)&host, 256), *host = 40;
    SHOW(cuStreamBeginCapture(0, CU_STREAM_CAPTURE_MODE_GLOBAL));
    SHOW(cuStreamEndCapture(stream, &graph));
    SHOW(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    cuMemsetD32Async(words, 1, 16, stream), cuMemcpyHtoDAsync(words, host, 4, stream), launch(add, words, 2, stream);
    cuMemcpyAsync(words + 64, words, 4, stream), cuLaunchHostFunc(stream, count_call, &calls);
    const CUgraphNode *frontier;
    SHOW(cuStreamGetCaptureInfo(stream, &status, nullptr, &clone, &frontier, nullptr, &count));
    VALUE(status), VALUE(count);
    SHOW(cuStreamEndCapture(stream, &graph));
    VALUE(clone == graph);
    count = 8, cuGraphGetNodes(graph, nodes, &count);
    ROW("types", for (size_t i = 0; i < count; i++) { CUgraphNodeType t; cuGraphNodeGetType(nodes[i], &t); CODE(t); });
    show_copy(nodes[1]), show_copy(nodes[3]);
    CUDA_MEMSET_NODE_PARAMS fill;
    SHOW(cuGraphMemsetNodeGetParams(nodes[0], &fill));
    VALUE(fill.pitch), VALUE(fill.elementSize), VALUE(fill.width), VALUE(fill.height);
    CUDA_KERNEL_NODE_PARAMS kernel, bad;
    SHOW(cuGraphKernelNodeGetParams(nodes[0], &kernel));
    SHOW(cuGraphKernelNodeGetParams(nodes[2], &kernel));
    VALUE(kernel.func == add), VALUE(kernel.ctx == context), VALUE(*(int *)kernel.kernelParams[1]), VALUE(kernel.extra);
    SHOW(cuGraphInstantiate(&exec, graph, 0));
    SHOW(cuGraphLaunch(exec, stream));
    VALUE(fetch(words + 64)), VALUE(calls);
    int amount = 5;
    void *arguments[] = {&words, &amount};
    kernel.kernelParams = arguments, kernel.kern = nullptr;
    SHOW(cuGraphExecKernelNodeSetParams(exec, nodes[2], &kernel));
    cuGraphLaunch(exec, stream);
    VALUE(fetch(words + 64));
    SHOW(cuGraphClone(&clone, graph));
    SHOW((bad = kernel, bad.func = nullptr, cuGraphAddKernelNode(&node, clone, nullptr, 0, &bad)));
    SHOW((bad = kernel, bad.blockDimX = 2048, cuGraphAddKernelNode(&node, clone, nullptr, 0, &bad)));
    SHOW((bad = kernel, bad.kernelParams = nullptr, cuGraphAddKernelNode(&node, clone, nullptr, 0, &bad)));
    SHOW(cuGraphAddKernelNode(&first, clone, nullptr, 0, &kernel));
    CUgraphExecUpdateResultInfo info;
    SHOW(cuGraphExecUpdate(exec, clone, &info));
    VALUE(info.result);
    SHOW(cuGraphExecUpdate(exec, graph, &info));
    SHOW(cuGraphExecUpdate(exec, graph, nullptr));
    CUDA_MEMCPY3D copy = {};
    copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = host, copy.srcPitch = 16, copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.dstDevice = words, copy.dstPitch = 32, copy.dstXInBytes = 4, copy.WidthInBytes = 8, copy.Height = 2, copy.Depth = 1;
    SHOW(cuGraphAddMemcpyNode(&node, clone, &first, 1, &copy, nullptr));
    SHOW(cuGraphAddMemcpyNode(&node, clone, &first, 1, &copy, context));
    show_copy(node);
    SHOW(cuGraphAddMemsetNode(&node, clone, nullptr, 0, &fill, nullptr));
    SHOW(cuGraphAddMemsetNode(&node, clone, nullptr, 0, &fill, context));
    SHOW(cuGraphAddDependencies(clone, &first, &node, nullptr, 1));
    SHOW(cuGraphAddDependencies(clone, &node, &first, nullptr, 1));
    CUDA_GRAPH_INSTANTIATE_PARAMS how = {};
    SHOW(cuGraphInstantiateWithParams(&exec, clone, &how));
    VALUE(how.result_out);
    SHOW(cuGraphAddEventRecordNode(&node, clone, nullptr, 0, nullptr));
    CUgraphNodeParams any = {CU_GRAPH_NODE_TYPE_CONDITIONAL};
    cuGraphCreate(&graph, 0);
    SHOW(cuGraphConditionalHandleCreate(&any.conditional.handle, graph, nullptr, 1, 1));
    cuGraphCreate(&graph, 0);
    SHOW(cuGraphConditionalHandleCreate(&any.conditional.handle, graph, context, 1, CU_GRAPH_COND_ASSIGN_DEFAULT));
    any.conditional.size = 1, any.conditional.ctx = context;
    SHOW(cuGraphAddNode(&node, graph, nullptr, nullptr, 0, &any));
    cuGraphAddKernelNode(&node, any.conditional.phGraph_out[0], nullptr, 0, &kernel);
    CUuserObject object;
    SHOW(cuUserObjectCreate(&object, &calls, count_call, 1, 0));
    SHOW(cuUserObjectCreate(&object, &calls, count_call, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    SHOW(cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
    SHOW(cuGraphInstantiate(&exec, graph, 0));
    cuGraphLaunch(exec, stream);
    VALUE(fetch(words));

    CUmemoryPool pool, current;
    CUmemPoolProps props = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    cuuint64_t used;
    ROW("device 99", CODE(cuDeviceGetDefaultMemPool(&pool, 99)); CODE(cuDeviceGetMemPool(&pool, 99)); CODE(cuDeviceGraphMemTrim(99)));
    SHOW(cuMemPoolCreate(&pool, &props));
    SHOW(cuDeviceSetMemPool(99, pool));
    SHOW(cuDeviceSetMemPool(0, pool));
    cuDeviceGetMemPool(&current, 0);
    VALUE(current == pool);
    SHOW(cuMemAllocAsync(&p, 0, stream));
    SHOW(cuMemFreeAsync(0, stream));
    SHOW(cuMemAllocFromPoolAsync(&p, 8, nullptr, stream));
    SHOW(cuMemAllocAsync(&p, 1024, stream));
    SHOW(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
    VALUE(used);
    SHOW(cuMemFreeAsync(p, stream));
    cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    cuMemAllocAsync(&p, 1024, stream), cuMemFreeAsync(p, stream), cuStreamEndCapture(stream, &graph);
    count = 2, cuGraphGetNodes(graph, nodes, &count);
    CUDA_MEM_ALLOC_NODE_PARAMS allocation;
    SHOW(cuGraphMemAllocNodeGetParams(nodes[0], &allocation));
    VALUE(allocation.dptr == p), VALUE(allocation.bytesize), VALUE(allocation.poolProps.location.type);
    SHOW(cuMemPoolDestroy(pool));
    return 0;
}
