// Capturing into a graph of the program's, editing a capture, and what may be done with its graph meanwhile.
#include "show.cuh"
#include "graph_tools.cuh"

const auto global = cudaStreamCaptureModeGlobal;
cudaStreamCaptureStatus status;

void begin_and_peek() {
    begin(), twice<<<1, 1, 0, stream>>>(total), cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph);
    cudaGraphGetNodes(graph, &a, &(count = 1));
}

// Shows the call's status, and then the capture's.
#define MEANWHILE(...) \
    begin_and_peek(), SHOW(__VA_ARGS__), \
        printf("  then %s\n", cudaGetErrorName(cudaStreamEndCapture(stream, &graph))), cudaGetLastError()

void meanwhile() {
    cudaGraphExec_t spare;
    cudaMemPool_t pool;
    cudaMemPoolProps properties = request().poolProps;
    kernel_in(other = fresh()), cudaGraphInstantiate(&spare, other), cudaDeviceGetDefaultMemPool(&pool, 0);
    MEANWHILE(cudaGraphClone(&other, graph));
    MEANWHILE(cudaGraphAddChildGraphNode(&b, fresh(), nullptr, 0, graph));
    MEANWHILE(cudaGraphExecUpdate(spare, graph, &info));
    MEANWHILE(cudaGraphAddEmptyNode(&b, graph, &a, 1));
    MEANWHILE(cudaGraphAddEmptyNode(&b, graph, nullptr, 0));
    MEANWHILE(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, cudaStreamSetCaptureDependencies));
    MEANWHILE(cudaStreamUpdateCaptureDependencies(stream, &a, nullptr, 1, cudaStreamAddCaptureDependencies));
    MEANWHILE(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 1, 0));
    MEANWHILE(cudaStreamUpdateCaptureDependencies(stream, &a, nullptr, 1, 2));
    MEANWHILE(b = empty_in(fresh()), cudaStreamUpdateCaptureDependencies(stream, &b, nullptr, 1, 0));
    MEANWHILE(cudaStreamUpdateCaptureDependencies(side, &a, nullptr, 1, 0));
    MEANWHILE(cudaStreamGetCaptureInfo(stream, nullptr));
    MEANWHILE(cudaStreamGetCaptureInfo(0, &status));
    MEANWHILE(cudaStreamIsCapturing(stream, nullptr));
    MEANWHILE(cudaMemPoolTrimTo(pool, 0));
    MEANWHILE(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &count));
    MEANWHILE(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &(count = 0)));
    MEANWHILE(cudaMemPoolCreate(&pool, &properties));
    cudaMemPoolCreate(&pool, &properties);
    MEANWHILE(cudaMemPoolDestroy(pool));
    MEANWHILE(cudaDeviceGraphMemTrim(0));
    MEANWHILE(cudaGraphUpload(spare, side));
    MEANWHILE(cudaMallocAsync(&p, 1ull << 50, stream));
    MEANWHILE(cudaFreeAsync(nullptr, stream));
    MEANWHILE(cudaMallocAsync(&p, 4, stream), cudaFreeAsync(p, stream), cudaFreeAsync(p, stream));
    cudaMallocAsync(&p, 4, stream);
    MEANWHILE(cudaFreeAsync(p, stream));
    MEANWHILE(cudaMemsetAsync(host, 0, 4, stream));
    cudaGraphGetNodes(graph, nullptr, &count), VALUE(count);
    SHOW(cudaGraphInstantiate(&executable, graph));
    cudaMemAccessDesc access = {properties.location, cudaMemAccessFlagsProtReadWrite};
    cudaMemAccessFlags flags;
    MEANWHILE(cudaDeviceGetDefaultMemPool(&pool, 0));
    MEANWHILE(cudaDeviceGetMemPool(&pool, 0));
    MEANWHILE(cudaDeviceSetMemPool(0, pool));
    MEANWHILE(cudaMemPoolSetAccess(pool, &access, 1));
    MEANWHILE(cudaMemPoolGetAccess(&flags, pool, &access.location));
    MEANWHILE(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &count));
    auto kernel = adding();
    b = kernel_in(other = fresh()), cudaGraphInstantiate(&executable, other);
    MEANWHILE(cudaGraphExecKernelNodeSetParams(executable, b, &kernel));
    MEANWHILE(cudaGraphNodeSetEnabled(executable, b, 0));
    MEANWHILE(cudaGraphDestroy(other));
    MEANWHILE(cudaStreamBeginCapture(side, global), cudaEventRecord(event, side), cudaStreamWaitEvent(stream, event));
    SHOW(cudaStreamEndCapture(side, &other));
    begin_and_peek(), cudaEventRecord(event, stream), cudaStreamEndCapture(stream, &graph);
    MEANWHILE(cudaStreamWaitEvent(stream, event));
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaThreadExchangeStreamCaptureMode(&mode);
    MEANWHILE(cudaGraphInstantiate(&executable, graph));
    cudaThreadExchangeStreamCaptureMode(&mode);
    SHOW(cudaThreadExchangeStreamCaptureMode(&(mode = (cudaStreamCaptureMode)7)));
    SHOW(cudaStreamBeginCapture(stream, mode));
}

void into_a_graph() {
    SHOW(cudaStreamBeginCaptureToGraph(stream, nullptr, nullptr, nullptr, 0, global));
    cudaStreamEndCapture(stream, &other), cudaGetLastError(), graph = fresh(), a = kernel_in(graph),
        b = empty_in(fresh());
    SHOW(cudaStreamBeginCaptureToGraph(stream, graph, &b, nullptr, 1, global));
    SHOW(cudaStreamEndCapture(stream, &other));
    graph = fresh(), a = kernel_in(graph), kernel_in(graph, {}, 0);
    SHOW(cudaStreamBeginCaptureToGraph(stream, graph, &a, nullptr, 1, global));
    SHOW(cudaStreamBeginCaptureToGraph(side, graph, nullptr, nullptr, 0, global));
    SHOW(cudaStreamEndCapture(side, &other));
    add<<<1, 1, 0, stream>>>(total, 2);
    SHOW(cudaStreamEndCapture(stream, &other));
    VALUE(other == graph), run(graph);
}

void removals() {
    MEANWHILE(b = empty_in(graph, {a}), cudaGraphRemoveDependencies(graph, &a, &b, nullptr, 1));
    MEANWHILE(cudaGraphDestroyNode(empty_in(graph)));
}

void destruction() { MEANWHILE(cudaGraphDestroy(graph)); }

int main() { return run_parts({meanwhile, into_a_graph, removals, destruction}); }
