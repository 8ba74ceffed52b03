// The parameters and attributes of each type of node, in a graph and in an executable.
#include "show.cuh"
#include "graph_tools.cuh"

void kernels() {
    auto kernel = adding();
    graph = fresh();
    SHOW(cudaGraphAddKernelNode(nullptr, graph, nullptr, 0, &kernel));
    SHOW(cudaGraphAddKernelNode(&node, nullptr, nullptr, 0, &kernel));
    SHOW(cudaGraphAddKernelNode(&node, graph, nullptr, 0, nullptr));
#define KERNEL(...) kernel = adding(), SHOW(__VA_ARGS__, cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel))
    KERNEL(kernel.func = nullptr);
    KERNEL(kernel.func = host);
    KERNEL(kernel.gridDim = 0);
    KERNEL(kernel.blockDim = 0);
    KERNEL(kernel.sharedMemBytes = 1 << 20);
    KERNEL(kernel.kernelParams = nullptr);
    void *extra[] = {nullptr};
    KERNEL(kernel.extra = extra);
    cudaGraphGetNodes(graph, nullptr, &count), VALUE(count);
    graph = fresh(), a = kernel_in(graph), b = empty_in(graph), cudaGraphInstantiate(&executable, graph);
    SHOW(kernel = adding(), cudaGraphKernelNodeSetParams(b, &kernel));
    SHOW(kernel.blockDim = 2048, cudaGraphKernelNodeSetParams(a, &kernel));
    SHOW(cudaGraphExecKernelNodeSetParams(executable, a, &kernel));
    SHOW(kernel = adding(7), cudaGraphKernelNodeSetParams(a, &kernel));
    run(executable);
    cudaGraphKernelNodeGetParams(a, &kernel), *(int *)kernel.kernelParams[1] = 9;
    SHOW(cudaGraphExecKernelNodeSetParams(executable, a, &kernel));
    run(executable);
    SHOW(cudaGraphNodeSetEnabled(executable, b, 0));
    SHOW(cudaGraphNodeSetEnabled(executable, a, 0));
    SHOW(cudaGraphExecKernelNodeSetParams(executable, a, &kernel));
    SHOW(cudaGraphExecUpdate(executable, graph, &info));
    run(executable);
    SHOW(cudaGraphClone(&other, graph), cudaGraphNodeFindInClone(&node, a, other));
    SHOW(cudaGraphExecKernelNodeSetParams(executable, node, &kernel));
    SHOW(cudaGraphNodeFindInClone(&c, a, graph));
    SHOW(cudaGraphDestroyNode(node), cudaGraphNodeFindInClone(&c, a, other));
    SHOW(cudaGraphDestroyNode(nullptr));
}

void attributes() {
    cudaLaunchAttributeValue value;
    graph = fresh(), b = empty_in(graph);
    for (int id = 0; id < 19; ++id) {
        a = kernel_in(graph), memset(&value, 0, sizeof value);
        int got = cudaGraphKernelNodeGetAttribute(a, (cudaLaunchAttributeID)id, &value), first = value.priority;
        memset(&value, 0, sizeof value);
        printf("attribute %d: get %d, value %d, set %d\n", id, got, first,
               cudaGraphKernelNodeSetAttribute(a, (cudaLaunchAttributeID)id, &value));
    }
    cudaGetLastError(), a = kernel_in(graph), c = kernel_in(graph);
    SHOW(cudaGraphKernelNodeGetAttribute(b, cudaLaunchAttributePriority, &value));
    SHOW(cudaGraphKernelNodeSetAttribute(b, cudaLaunchAttributePriority, &value));
    for (int priority : {5, -100, -2}) {
        SHOW(value.priority = priority, cudaGraphKernelNodeSetAttribute(a, cudaLaunchAttributePriority, &value));
        cudaGraphKernelNodeGetAttribute(a, cudaLaunchAttributePriority, &value), VALUE(value.priority);
    }
    SHOW(value.cooperative = 1, cudaGraphKernelNodeSetAttribute(a, cudaLaunchAttributeCooperative, &value));
    SHOW(value.priority = 7, cudaGraphKernelNodeSetAttribute(a, cudaLaunchAttributeMemSyncDomain, &value));
    SHOW(cudaGraphKernelNodeCopyAttributes(b, a));
    SHOW(cudaGraphKernelNodeCopyAttributes(c, a));
    for (auto each : {a, c}) {
        cudaGraphKernelNodeGetAttribute(each, cudaLaunchAttributePriority, &value), VALUE(value.priority);
        cudaGraphKernelNodeGetAttribute(each, cudaLaunchAttributeCooperative, &value), VALUE(value.cooperative);
    }
    auto kernel = adding();
    kernel.gridDim = 100000, graph = fresh(), cudaGraphAddKernelNode(&a, graph, nullptr, 0, &kernel);
    SHOW(value.cooperative = 1, cudaGraphKernelNodeSetAttribute(a, cudaLaunchAttributeCooperative, &value));
    SHOW(cudaGraphInstantiate(&executable, graph));
    cudaLaunchAttribute urgent = {cudaLaunchAttributePriority};
    urgent.val.priority = -3;
    cudaLaunchConfig_t config = {1, 1, 0, stream, &urgent, 1};
    begin(), cudaLaunchKernelEx(&config, twice, total), cudaStreamEndCapture(stream, &graph);
    cudaGraphGetNodes(graph, &a, &(count = 1)), cudaGraphKernelNodeGetAttribute(a, cudaLaunchAttributePriority, &value);
    VALUE(value.priority);
    kernel_in(other = fresh()), show_update("another priority, which is not used", graph, other);
}

void copies_and_memsets() {
    cudaMemsetParams set;
    cudaMemcpy3DParms copy = {};
    graph = fresh();
#define MEMSET(...) set = {total, 0, 1, 4, 1, 1}, SHOW(__VA_ARGS__, cudaGraphAddMemsetNode(&a, graph, nullptr, 0, &set))
    MEMSET(set.dst = nullptr);
    MEMSET(set.dst = host);
    MEMSET(set.dst = pinned);
    MEMSET(set.dst = (char *)total + 1);
    MEMSET(set.width = 0);
    MEMSET(set.height = 0);
    MEMSET(set.width = 257);
    MEMSET(set.height = 2);
    MEMSET(set.height = 2, set.pitch = 6);
    MEMSET(set.elementSize = 1, set.value = 0x1ff, set.pitch = 64);
    cudaGraphMemsetNodeGetParams(a, &set), VALUE(set.value), VALUE(set.pitch);
#define COPY(...) SHOW(cudaGraphAddMemcpyNode1D(&b, graph, nullptr, 0, __VA_ARGS__))
    COPY(nullptr, total, 4, D2H);
    COPY(pinned, total, 2048, D2H);
    COPY(host, total, 4, H2D);
    COPY(host, total, 4, (cudaMemcpyKind)9);
    COPY(host, host + 1, 4, H2H);
    COPY(pinned, total + 1, 4, ANY);
    cudaGraphMemcpyNodeGetParams(b, &copy), VALUE(copy.kind), VALUE(copy.srcPtr.ptr == total + 1),
        VALUE(copy.srcPtr.pitch);
    SHOW(cudaGraphAddMemcpyNodeToSymbol(&c, graph, nullptr, 0, variable, pinned, 4, 16, H2D));
    SHOW(cudaGraphAddMemcpyNodeToSymbol(&c, graph, nullptr, 0, variable, pinned, 4, 0, D2H));
    SHOW(cudaGraphAddMemcpyNodeToSymbol(&c, graph, nullptr, 0, variable, pinned, 0, 0, H2D));
    SHOW(cudaGraphAddMemcpyNodeFromSymbol(&c, graph, nullptr, 0, pinned, (const void *)host, 4, 0, D2H));
    SHOW(copy = {}, cudaGraphAddMemcpyNode(&c, graph, nullptr, 0, &copy));
    SHOW(cudaGraphMemcpyNodeGetParams(a, &copy));
    SHOW(cudaGraphMemsetNodeGetParams(b, &set));
    SHOW(cudaGraphMemcpyNodeSetParams1D(a, pinned, total, 4, D2H));
    SHOW(cudaGraphMemcpyNodeSetParamsToSymbol(b, variable, pinned, 4, 4, H2D));
    SHOW(cudaGraphInstantiate(&executable, graph));
    SHOW(cudaGraphExecMemcpyNodeSetParamsToSymbol(executable, b, variable, pinned, 8, 0, H2D));
    SHOW(cudaGraphExecMemcpyNodeSetParamsToSymbol(executable, b, variable, host, 8, 0, H2D));
    SHOW(cudaGraphExecMemcpyNodeSetParamsFromSymbol(executable, b, pinned, variable, 8, 0, D2H));
    SHOW(set = {total, 0, 1, 4, 8, 1}, cudaGraphExecMemsetNodeSetParams(executable, a, &set));
    SHOW(set.dst = pinned, cudaGraphExecMemsetNodeSetParams(executable, a, &set));
    graph = fresh(), host[0] = 1, cudaGraphAddMemcpyNode1D(&b, graph, nullptr, 0, total, host, 4, H2D);
    host[0] = 2, cudaGraphInstantiate(&executable, graph), host[0] = 3, run(executable);
}

void hosts_and_events() {
    cudaHostNodeParams call = {};
    cudaEvent_t read, later;
    float milliseconds;
    graph = fresh(), cudaEventCreate(&later);
    SHOW(cudaGraphAddHostNode(&a, graph, nullptr, 0, &call));
    SHOW(call.fn = [](void *) {}, cudaGraphAddHostNode(&a, graph, nullptr, 0, &call));
    SHOW(call.fn = nullptr, cudaGraphHostNodeSetParams(a, &call));
    SHOW(cudaGraphAddEventRecordNode(&b, graph, nullptr, 0, nullptr));
    SHOW(cudaGraphAddEventWaitNode(&b, graph, nullptr, 0, nullptr));
    SHOW(cudaGraphAddEventRecordNode(&b, graph, &a, 1, event));
    SHOW(cudaGraphAddEventWaitNode(&c, graph, &b, 1, later));
    SHOW(cudaGraphEventRecordNodeGetEvent(c, &read));
    SHOW(cudaGraphEventWaitNodeSetEvent(b, event));
    SHOW(cudaGraphEventRecordNodeSetEvent(b, nullptr));
    SHOW(cudaGraphInstantiate(&executable, graph));
    SHOW(cudaGraphExecHostNodeSetParams(executable, a, &call));
    SHOW(cudaGraphExecEventRecordNodeSetEvent(executable, c, event));
    SHOW(cudaGraphExecEventWaitNodeSetEvent(executable, c, nullptr));
    SHOW(cudaGraphNodeSetEnabled(executable, a, 0));
    SHOW(cudaGraphNodeSetEnabled(executable, b, 0));
    cudaGraphNodeSetEnabled(executable, b, 1), cudaGetLastError(), run(executable);
    SHOW(cudaEventElapsedTime(&milliseconds, event, event));
    SHOW(cudaGraphAddChildGraphNode(&node, other = fresh(), nullptr, 0, graph));
    run(other);
}

void children() {
    cudaGraph_t child = fresh(), inner;
    auto wanted = request();
    graph = fresh(), a = kernel_in(child);
    SHOW(cudaGraphAddChildGraphNode(&b, graph, nullptr, 0, nullptr));
    SHOW(cudaGraphAddChildGraphNode(&b, other = fresh(), nullptr, 0, other));
    SHOW(cudaGraphAddChildGraphNode(&b, graph, nullptr, 0, child));
    SHOW(cudaGraphChildGraphNodeGetGraph(a, &inner));
    SHOW(cudaGraphChildGraphNodeGetGraph(b, &inner));
    SHOW(cudaGraphNodeFindInClone(&c, a, inner));
    c = kernel_in(inner, {}, 10), run(graph), run(inner);
    SHOW(cudaGraphClone(&other, graph), cudaGraphNodeFindInClone(&node, c, other));
    cudaGraphInstantiate(&executable, graph);
    auto kernel = adding(20);
    SHOW(cudaGraphExecKernelNodeSetParams(executable, c, &kernel));
    SHOW(cudaGraphExecKernelNodeSetParams(executable, a, &kernel));
    run(executable);
    SHOW(cudaGraphNodeSetEnabled(executable, b, 0));
    SHOW(cudaGraphExecChildGraphNodeSetParams(executable, b, child));
    SHOW(kernel_in(child, {}, 30), cudaGraphExecChildGraphNodeSetParams(executable, b, child));
    run(executable);
    kernel_in(child), cudaGraphAddChildGraphNode(&node, other = fresh(), nullptr, 0, child);
    show_update("a larger child", graph, other);
    cudaGraphNodeParams moved = {cudaGraphNodeTypeGraph};
    SHOW(moved.graph.graph = child, cudaGraphNodeSetParams(b, &moved));
    run(graph);
    SHOW(moved.graph.ownership = (cudaGraphChildGraphNodeOwnership)5,
        cudaGraphAddNode(&b, fresh(), nullptr, nullptr, 0, &moved));
    moved.graph.ownership = cudaGraphChildGraphOwnershipMove, graph = fresh();
    SHOW(cudaGraphAddNode(&b, graph, nullptr, nullptr, 0, &moved));
    SHOW(cudaGraphAddNode(&c, fresh(), nullptr, nullptr, 0, &moved));
    SHOW(cudaGraphAddChildGraphNode(&c, fresh(), nullptr, 0, child));
    SHOW(cudaGraphClone(&other, child));
    SHOW(cudaGraphClone(&other, graph));
    SHOW(cudaGraphAddEmptyNode(&c, child, nullptr, 0));
    SHOW(cudaGraphAddMemAllocNode(&c, child, nullptr, 0, &wanted));
    run(child), run(graph), show_update("a moved child", other, child);
    SHOW(cudaGraphDestroy(child));
}

void generic_nodes() {
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeEmpty};
    graph = fresh(), a = kernel_in(graph), b = empty_in(graph), cudaGraphInstantiate(&executable, graph);
    SHOW(cudaGraphNodeSetParams(a, &parameters));
    SHOW(cudaGraphNodeSetParams(b, &parameters));
    SHOW(cudaGraphExecNodeSetParams(executable, a, &parameters));
    SHOW(cudaGraphExecNodeSetParams(executable, b, &parameters));
    SHOW(parameters.reserved0[0] = 1, cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
    SHOW(parameters.reserved0[0] = 0, parameters.reserved2 = 1,
        cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
    SHOW(parameters.reserved2 = 0, parameters.reserved1[28] = 1,
        cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
    SHOW(parameters.reserved1[28] = 0, parameters.type = (cudaGraphNodeType)77,
        cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
}

void instantiation() {
    unsigned long long flags;
    kernel_in(graph = fresh());
    for (unsigned long long wanted : {0, 1, 2, 3, 5, 8, 16}) {
        cudaGraphInstantiateParams parameters = {wanted, stream};
        int status = cudaGraphInstantiateWithParams(&executable, graph, &parameters);
        flags = 99, status || cudaGraphExecGetFlags(executable, &flags);
        printf("flags %llu: %d, result %d, kept %llu\n", wanted, status, parameters.result_out, flags);
    }
    cudaGetLastError();
    SHOW(cudaGraphInstantiateWithParams(&executable, graph, nullptr));
    SHOW(cudaGraphInstantiate(nullptr, graph));
    SHOW(cudaGraphUpload(nullptr, stream));
    SHOW(cudaGraphDebugDotPrint(graph, "/no/such/folder/graph.dot", 0));
    SHOW(cudaGraphDebugDotPrint(graph, "/dev/null", ~0u));
    SHOW(cudaGraphDebugDotPrint(graph, nullptr, 0));
}

void user_objects() {
    static volatile int destroyed;
    cudaUserObject_t object;
    cudaHostFn_t destroy = [](void *) { destroyed = destroyed + 1; };
    auto settled = [] { return cudaDeviceSynchronize(), usleep(50000), destroyed; };
    SHOW(cudaUserObjectCreate(&object, host, destroy, 0, 1));
    SHOW(cudaUserObjectCreate(&object, host, destroy, 1, 0));
    SHOW(cudaUserObjectCreate(&object, host, nullptr, 1, 1));
    SHOW(cudaUserObjectCreate(&object, host, destroy, 1u << 31, 1));
    SHOW(cudaUserObjectCreate(&object, nullptr, destroy, 2, 1));
    SHOW(cudaUserObjectRetain(object, 0));
    SHOW(cudaUserObjectRelease(object, 0));
    SHOW(cudaUserObjectRetain(nullptr, 1));
    kernel_in(graph = fresh());
    SHOW(cudaGraphRetainUserObject(graph, object, 0, 0));
    SHOW(cudaGraphRetainUserObject(graph, object, 0, 1));
    SHOW(cudaGraphRetainUserObject(graph, object, 1, 2));
    SHOW(cudaGraphReleaseUserObject(graph, object, 1));
    SHOW(cudaGraphRetainUserObject(graph, object, 1 << 30, 0));
    SHOW(cudaGraphReleaseUserObject(graph, object, 0));
    SHOW(cudaGraphReleaseUserObject(graph, object, 1 << 30));
    SHOW(cudaGraphRetainUserObject(graph, object, 2, cudaGraphUserObjectMove));
    cudaGraphClone(&other, graph), cudaGraphDestroy(graph), VALUE(settled());
    cudaGraphInstantiate(&executable, other), cudaGraphDestroy(other), VALUE(settled());
    kernel_in(graph = fresh()), cudaGraphExecUpdate(executable, graph, &info), VALUE(settled());
    cudaGraphExecDestroy(executable), VALUE(settled());
    cudaUserObjectCreate(&object, host, [](void *) { destroyed = cudaMalloc(&p, 4); }, 1, 1);
    cudaUserObjectRelease(object, 1), VALUE(settled());
}

int main() {
    return run_parts({kernels, attributes, copies_and_memsets, hosts_and_events, children, generic_nodes,
        instantiation, user_objects});
}
