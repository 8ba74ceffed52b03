// Memory nodes: who may free what, which addresses are used again, and what the device's counters say.
#include "show.cuh"
#include "graph_tools.cuh"

void show_counters(const char *when) {
    printf("%s:", when);
    for (int attribute = 0; attribute < 4; ++attribute)
        cudaDeviceGetGraphMemAttribute(0, (cudaGraphMemAttributeType)attribute, &count),
            printf(" %g", 1. * count / MiB);
    printf("\n");
}

void counters() {
    size_t before, after, zero = 0;
    show_counters("at first"), graph = fresh(), a = allocation_in(graph, p, {}, 100 * MiB), b = free_in(graph, p, {a});
    a = allocation_in(graph, p, {b}, 100 * MiB), free_in(graph, p, {a}), show_counters("added");
    cudaGraphInstantiate(&executable, graph), show_counters("instantiated"), cudaMemGetInfo(&before, &count);
    cudaGraphUpload(executable, stream), cudaDeviceSynchronize(), show_counters("uploaded");
    run(executable), show_counters("launched"), cudaMemGetInfo(&after, &count), VALUE((before - after) / (32 * MiB));
    cudaDeviceGraphMemTrim(0), show_counters("trimmed"), run(executable), show_counters("launched again");
    cudaGraphExecDestroy(executable), cudaGraphDestroy(graph), show_counters("destroyed");
    allocation_in(graph = fresh(), p), cudaGraphInstantiate(&executable, graph), run(executable),
        show_counters("4 bytes");
    cudaDeviceGraphMemTrim(0), show_counters("trimmed");
    cudaFree(p), show_counters("freed"), cudaDeviceGraphMemTrim(0), show_counters("trimmed");
    for (int attribute = 0; attribute < 5; ++attribute)
        SHOW(cudaDeviceSetGraphMemAttribute(0, (cudaGraphMemAttributeType)attribute, &zero)), show_counters("  set");
    run(executable), cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &zero),
        show_counters("set while in use");
    cudaFree(p);
    SHOW(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &before));
    SHOW(cudaDeviceGetGraphMemAttribute(0, (cudaGraphMemAttributeType)9, &count));
    SHOW(cudaDeviceGetGraphMemAttribute(99, cudaGraphMemAttrUsedMemHigh, &count));
    SHOW(cudaDeviceGraphMemTrim(99));
}

void requests() {
    auto wanted = request();
    cudaMemAccessDesc access = {{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
#define REQUEST(...) wanted = request(), \
    SHOW(__VA_ARGS__, cudaGraphAddMemAllocNode(&a, graph = fresh(), nullptr, 0, &wanted))
    REQUEST(wanted.bytesize = 0);
    REQUEST(wanted.bytesize = 1ull << 50);
    REQUEST(wanted.poolProps.location.id = 99);
    REQUEST(wanted.poolProps.location.type = cudaMemLocationTypeInvalid);
    REQUEST(wanted.poolProps.location.type = cudaMemLocationTypeHost);
    REQUEST(wanted.poolProps.maxSize = 1);
    REQUEST(wanted.accessDescs = &access, wanted.accessDescCount = 1);
    cudaGraphMemAllocNodeGetParams(a, &wanted), VALUE(wanted.accessDescCount), VALUE(wanted.accessDescs == &access);
    REQUEST(wanted.accessDescs = &access, wanted.accessDescCount = 1, access.flags = cudaMemAccessFlagsProtNone);
    REQUEST(wanted.accessDescs = &access, wanted.accessDescCount = 1, access.flags = cudaMemAccessFlagsProtRead);
    REQUEST(wanted.accessDescs = &access, wanted.accessDescCount = 1,
        access = {{cudaMemLocationTypeDevice, 99}, cudaMemAccessFlagsProtReadWrite});
    REQUEST(wanted.bytesize = 4);
    cudaGraphMemAllocNodeGetParams(a, &wanted), VALUE(wanted.accessDescCount);
}

void frees() {
    cudaPointerAttributes attributes;
    graph = fresh(), a = allocation_in(graph, p), other = fresh();
    cudaPointerGetAttributes(&attributes, p), VALUE(attributes.type);
    SHOW(cudaMemset(p, 0, 4));
    SHOW(cudaFree(p));
    SHOW(cudaFreeAsync(p, stream));
    SHOW(cudaGraphAddMemFreeNode(&b, other, nullptr, 0, nullptr));
    SHOW(cudaGraphAddMemFreeNode(&b, other, nullptr, 0, total));
    SHOW(cudaGraphAddMemFreeNode(&b, other, nullptr, 0, (char *)p + 1));
    graph = fresh(), a = allocation_in(graph, p);
    SHOW(cudaGraphAddMemFreeNode(&b, other, nullptr, 0, p));
    SHOW(cudaGraphAddMemFreeNode(&c, other, nullptr, 0, p));
    SHOW(cudaGraphAddMemFreeNode(&c, fresh(), nullptr, 0, p));
    SHOW(cudaGraphAddMemFreeNode(&c, graph, &a, 1, p));
    run(other), run(graph), run(other), run(other), run(graph);
    cudaPointerGetAttributes(&attributes, p), VALUE(attributes.type);
    SHOW(cudaGraphDestroy(graph), cudaMemset(p, 0, 4));
    SHOW(cudaFree(p));
    SHOW(cudaFree(p));
    graph = fresh(), a = allocation_in(graph, p), b = free_in(graph, p, {a});
    SHOW(cudaGraphAddMemFreeNode(&c, fresh(), nullptr, 0, p));
    run(graph);
    SHOW(cudaMemset(p, 0, 4));
    SHOW(cudaFree(p));
    graph = fresh(), a = allocation_in(graph, p), b = free_in(graph, p), run(graph);
    graph = fresh(), a = allocation_in(graph, p);
    cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch), run(executable),
        run(executable);
    SHOW(cudaGraphExecDestroy(executable), cudaFree(p));
}

void edits() {
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeMemFree};
    graph = fresh(), a = allocation_in(graph, p), b = free_in(graph, p, {a}), c = empty_in(graph);
    SHOW(cudaGraphAddDependencies(graph, &b, &c, nullptr, 1));
    SHOW(cudaGraphDestroyNode(a));
    SHOW(cudaGraphAddChildGraphNode(&node, fresh(), nullptr, 0, graph));
    SHOW(cudaGraphMemFreeNodeGetParams(a, &q));
    SHOW(parameters.free.dptr = p, cudaGraphNodeSetParams(b, &parameters));
    cudaGraphInstantiate(&executable, graph);
    SHOW(cudaGraphExecNodeSetParams(executable, b, &parameters));
    SHOW(cudaGraphExecUpdate(executable, graph, &info));
    other = fresh(), a = allocation_in(other, q, {}, 8 * MiB), b = free_in(other, q, {a}), empty_in(other, {b});
    SHOW(cudaGraphExecUpdate(executable, other, &info));
    run(executable);
    cudaGraphExec_t second;
    SHOW(cudaGraphInstantiate(&second, other));
    SHOW(cudaGraphInstantiate(&second, graph));
    cudaGraphNodeParams moved = {cudaGraphNodeTypeGraph};
    other = fresh(), a = allocation_in(other, p), free_in(other, p, {a}),
        moved.graph = {other, cudaGraphChildGraphOwnershipMove};
    SHOW(cudaGraphAddNode(&node, graph = fresh(), nullptr, nullptr, 0, &moved));
    SHOW(cudaGraphDestroyNode(node));
    run(graph);
    graph = fresh(), cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, fresh()),
        cudaGraphChildGraphNodeGetGraph(node, &other);
    auto wanted = request();
    SHOW(cudaGraphAddMemAllocNode(&a, other, nullptr, 0, &wanted));
    SHOW(cudaGraphAddChildGraphNode(&node, fresh(), nullptr, 0, other));
    allocation_in(other = fresh(), p), moved.graph.graph = other;
    SHOW(cudaGraphAddNode(&node, graph = fresh(), nullptr, nullptr, 0, &moved));
    SHOW(cudaGraphAddMemFreeNode(&b, graph, &node, 1, p));
    run(graph), run(graph);
}

void reuse() {
    for (size_t second : {size_t(4), 4 * MiB, 8 * MiB, 16 * MiB}) {
        graph = fresh(), a = allocation_in(graph, p, {}, 8 * MiB), b = free_in(graph, p, {a});
        allocation_in(graph, q, {a}, second), VALUE(p == q);
        allocation_in(graph, q, {kernel_in(graph, {b})}, second), VALUE(p == q);
    }
    graph = fresh(), a = allocation_in(graph, p), b = free_in(graph, p, {a}), c = allocation_in(graph, q, {b}),
        VALUE(p == q);
    run(graph);
    SHOW(cudaMemset(q, 0, 4));
    SHOW(cudaFree(q));
}

// It comes last, since a GPU keeps the memory that the failed launch has taken.
void more_than_the_device_has() {
    cudaMemGetInfo(&count, &count), allocation_in(graph = fresh(), p, {}, count + 1024 * MiB), run(graph);
}

int main() { return run_parts({counters, requests, frees, edits, reuse, more_than_the_device_has}); }
