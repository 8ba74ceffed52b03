// Every older call of the runtime and the driver, in the common part of C and C++. Returns the line that failed.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <nvToolsExt.h>

#define NEED(condition) if (!(condition)) return __LINE__
#define DO(call) NEED((call) == 0)

static int older_calls(void) {
    struct cudaDeviceProp properties;
    int rate, place = 7;
    DO(cudaGetDeviceProperties(&properties, 0));
    DO(cudaDeviceGetAttribute(&rate, cudaDevAttrMemoryClockRate, 0));
    NEED(properties.memoryClockRate == rate && properties.clockRate == 1980000 && properties.deviceOverlap == 1);
    NEED(properties.computeMode == cudaComputeModeDefault && !properties.kernelExecTimeoutEnabled);
    NEED(properties.maxTexture1DLinear == 1 << 28 && properties.singleToDoublePrecisionPerfRatio == 2);
    NEED(properties.cooperativeMultiDeviceLaunch == 1 && sizeof properties == 1008);

    size_t count = 0;
    enum cudaFuncCache preference;
    DO(cudaThreadSetLimit(cudaLimitStackSize, 2048) || cudaThreadGetLimit(&count, cudaLimitStackSize) || count != 2048);
    DO(cudaThreadSetCacheConfig(cudaFuncCachePreferL1) || cudaThreadGetCacheConfig(&preference));
    NEED(preference == cudaFuncCachePreferL1);

    void *managed;
    struct cudaMemLocation first = {cudaMemLocationTypeDevice, 0};
    DO(cudaMallocManaged(&managed, 4096, cudaMemAttachGlobal));
    DO(cudaMemAdvise(managed, 4096, cudaMemAdviseSetPreferredLocation, first));
    DO(cudaMemPrefetchAsync_v2(managed, 4096, first, 0, 0));
    DO(cudaMemAdvise(managed, 4096, cudaMemAdviseSetPreferredLocation, cudaCpuDeviceId));
    DO(cudaMemRangeGetAttribute(&place, 4, cudaMemRangeAttributePreferredLocation, managed, 4096) || place != -1);
    DO(cudaMemPrefetchAsync(managed, 4096, 0, 0) || cudaThreadSynchronize());

    cudaGraph_t graph;
    cudaGraphNode_t a, b, found;
    cudaStream_t stream;
    enum cudaStreamCaptureStatus status;
    const cudaGraphNode_t *frontier;
    static struct cudaGraphNodeParams empty = {cudaGraphNodeTypeEmpty};
    DO(cudaStreamCreate(&stream) || cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    DO(cudaStreamGetCaptureInfo(stream, &status, 0, &graph, &frontier, &count) || count);
    DO(cudaGraphAddNode(&a, graph, 0, 0, &empty) || cudaGraphAddNode(&b, graph, &a, 1, &empty));
    DO(cudaStreamUpdateCaptureDependencies(stream, &b, 1, 0) || cudaStreamEndCapture(stream, &graph));
    count = 1;
    DO(cudaGraphNodeGetDependencies(b, &found, &count) || found != a);
    DO(cudaGraphNodeGetDependentNodes(a, &found, &count) || found != b);
    DO(cudaGraphRemoveDependencies(graph, &a, &b, 1) || cudaGraphAddDependencies(graph, &b, &a, 1));
    DO(cudaGraphGetEdges(graph, 0, 0, &count) || count != 1 || cudaGraphGetEdges(graph, 0, 0, 0, &count));

    CUcontext context;
    DO(cuCtxCreate(&context, 0, 0) || cuCtxDestroy(context) || cuCtxCreate(&context, 0, 0, 0) || cuCtxDestroy(context));
    return cudaThreadExit();
}
