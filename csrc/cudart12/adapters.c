// CUDA 12's functions whose prototypes or structs differ from CUDA 13's, over those. library.py says which.
#include <cuda_runtime_api.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "bridge.h"

// The header has the name with another prototype, so the symbol is given apart.
#define OLDER(symbol, ...)                                         \
    EXPORT cudaError_t older_##symbol(__VA_ARGS__) __asm__(#symbol); \
    cudaError_t older_##symbol(__VA_ARGS__)
#define NEWER(name, symbol) __typeof__(name) symbol;

OLDER(cudaThreadSynchronize, void) { return cudaDeviceSynchronize(); }
OLDER(cudaThreadExit, void) { return cudaDeviceReset(); }
OLDER(cudaThreadSetLimit, enum cudaLimit limit, size_t value) { return cudaDeviceSetLimit(limit, value); }
OLDER(cudaThreadGetLimit, size_t *value, enum cudaLimit limit) { return cudaDeviceGetLimit(value, limit); }
OLDER(cudaThreadSetCacheConfig, enum cudaFuncCache config) { return cudaDeviceSetCacheConfig(config); }
OLDER(cudaThreadGetCacheConfig, enum cudaFuncCache *config) { return cudaDeviceGetCacheConfig(config); }
OLDER(cudaSetDoubleForDevice, double *value) { return cudaSuccess; }
OLDER(cudaSetDoubleForHost, double *value) { return cudaSuccess; }

NEWER(cudaEventElapsedTime, cudaEventElapsedTime_v2)
OLDER(cudaEventElapsedTime, float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    return cudaEventElapsedTime_v2(milliseconds, start, end);
}

// Graphs, without edge data.

NEWER(cudaGraphAddNode, cudaGraphAddNode_v2)
OLDER(cudaGraphAddNode, cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
      struct cudaGraphNodeParams *parameters) {
    return cudaGraphAddNode_v2(node, graph, after, NULL, count, parameters);
}

NEWER(cudaGraphGetEdges, cudaGraphGetEdges_v2)
OLDER(cudaGraphGetEdges, cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to, size_t *count) {
    return cudaGraphGetEdges_v2(graph, from, to, NULL, count);
}

#define CHANGES_EDGES(name)                                                                              \
    NEWER(name, name##_v2)                                                                               \
    OLDER(name, cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count) { \
        return name##_v2(graph, from, to, NULL, count);                                                  \
    }
CHANGES_EDGES(cudaGraphAddDependencies)
CHANGES_EDGES(cudaGraphRemoveDependencies)

#define LISTS_NEIGHBOURS(name)                                                \
    NEWER(name, name##_v2)                                                    \
    OLDER(name, cudaGraphNode_t node, cudaGraphNode_t *found, size_t *count) { \
        return name##_v2(node, found, NULL, count);                           \
    }
LISTS_NEIGHBOURS(cudaGraphNodeGetDependencies)
LISTS_NEIGHBOURS(cudaGraphNodeGetDependentNodes)

// Managed memory, with a device's number for a location.

static struct cudaMemLocation location_of(int device) {
    if (device == cudaCpuDeviceId) return (struct cudaMemLocation){cudaMemLocationTypeHost, 0};
    return (struct cudaMemLocation){cudaMemLocationTypeDevice, device};
}

NEWER(cudaMemAdvise, cudaMemAdvise_v2)
OLDER(cudaMemAdvise, const void *memory, size_t size, enum cudaMemoryAdvise advice, int device) {
    return cudaMemAdvise_v2(memory, size, advice, location_of(device));
}

// Those that take a stream, for each kind of default stream. A batch does not say which of its copies failed.
#define WITH_STREAMS(suffix)                                                                                          \
    NEWER(cudaMemPrefetchAsync, cudaMemPrefetchAsync_v2##suffix)                                                      \
    OLDER(cudaMemPrefetchAsync##suffix, const void *memory, size_t size, int device, cudaStream_t stream) {           \
        return cudaMemPrefetchAsync_v2##suffix(memory, size, location_of(device), 0, stream);                         \
    }                                                                                                                 \
    NEWER(cudaStreamGetCaptureInfo, cudaStreamGetCaptureInfo_v3##suffix)                                              \
    OLDER(cudaStreamGetCaptureInfo##suffix, cudaStream_t stream, enum cudaStreamCaptureStatus *status,                \
          unsigned long long *id) {                                                                                   \
        return cudaStreamGetCaptureInfo_v3##suffix(stream, status, id, NULL, NULL, NULL, NULL);                       \
    }                                                                                                                 \
    OLDER(cudaStreamGetCaptureInfo_v2##suffix, cudaStream_t stream, enum cudaStreamCaptureStatus *status,             \
          unsigned long long *id, cudaGraph_t *graph, const cudaGraphNode_t **after, size_t *count) {                 \
        return cudaStreamGetCaptureInfo_v3##suffix(stream, status, id, graph, after, NULL, count);                    \
    }                                                                                                                 \
    NEWER(cudaStreamUpdateCaptureDependencies, cudaStreamUpdateCaptureDependencies_v2##suffix)                        \
    OLDER(cudaStreamUpdateCaptureDependencies##suffix, cudaStream_t stream, cudaGraphNode_t *after, size_t count,     \
          unsigned flags) {                                                                                           \
        return cudaStreamUpdateCaptureDependencies_v2##suffix(stream, after, NULL, count, flags);                     \
    }                                                                                                                 \
    NEWER(cudaMemcpyBatchAsync, hidden_cudaMemcpyBatchAsync##suffix)                                                  \
    OLDER(cudaMemcpyBatchAsync##suffix, void *const *to, const void *const *from, const size_t *sizes, size_t count,  \
          struct cudaMemcpyAttributes *attributes, size_t *firsts, size_t runs, size_t *failed, cudaStream_t stream) { \
        if (failed) *failed = SIZE_MAX;                                                                               \
        return hidden_cudaMemcpyBatchAsync##suffix(to, from, sizes, count, attributes, firsts, runs, stream);         \
    }                                                                                                                 \
    NEWER(cudaMemcpy3DBatchAsync, hidden_cudaMemcpy3DBatchAsync##suffix)                                              \
    OLDER(cudaMemcpy3DBatchAsync##suffix, size_t count, struct cudaMemcpy3DBatchOp *copies, size_t *failed,           \
          unsigned long long flags, cudaStream_t stream) {                                                            \
        if (failed) *failed = SIZE_MAX;                                                                               \
        return hidden_cudaMemcpy3DBatchAsync##suffix(count, copies, flags, stream);                                   \
    }
WITH_STREAMS()
WITH_STREAMS(_ptsz)

// Structs that have grown at their ends. A null pointer stays one, to be refused.

enum { POINTER_ATTRIBUTES_BYTES = 24, RESOURCE_BYTES = 64, VIEW_BYTES = 48 };
#define GROWN(type, older, bytes) (older ? memcpy(&(struct type){0}, older, bytes) : NULL)

#define FILLS(name, type, bytes, key_type)                       \
    NEWER(name, hidden_##name)                                   \
    OLDER(name, void *older, key_type key) {                     \
        struct type *newer = GROWN(type, older, bytes);          \
        cudaError_t status = hidden_##name(newer, key);          \
        if (older) memcpy(older, newer, bytes);                  \
        return status;                                           \
    }
FILLS(cudaPointerGetAttributes, cudaPointerAttributes, POINTER_ATTRIBUTES_BYTES, const void *)
FILLS(cudaGetTextureObjectResourceDesc, cudaResourceDesc, RESOURCE_BYTES, cudaTextureObject_t)
FILLS(cudaGetTextureObjectResourceViewDesc, cudaResourceViewDesc, VIEW_BYTES, cudaTextureObject_t)
FILLS(cudaGetSurfaceObjectResourceDesc, cudaResourceDesc, RESOURCE_BYTES, cudaSurfaceObject_t)

NEWER(cudaCreateTextureObject, hidden_cudaCreateTextureObject)
OLDER(cudaCreateTextureObject, cudaTextureObject_t *texture, const void *resource,
      const struct cudaTextureDesc *sampler, const void *view) {
    return hidden_cudaCreateTextureObject(texture, GROWN(cudaResourceDesc, resource, RESOURCE_BYTES), sampler,
                                          GROWN(cudaResourceViewDesc, view, VIEW_BYTES));
}

NEWER(cudaCreateSurfaceObject, hidden_cudaCreateSurfaceObject)
OLDER(cudaCreateSurfaceObject, cudaSurfaceObject_t *surface, const void *resource) {
    return hidden_cudaCreateSurfaceObject(surface, GROWN(cudaResourceDesc, resource, RESOURCE_BYTES));
}

// A device's properties: runs of CUDA 13's fields, between those that it removed. The runtime leaves the removed ones
// in the last 8 places of `reserved`.

#define AT(field) offsetof(struct cudaDeviceProp, field)
#define RUN(offset, first, last) {offset, AT(first), AT(last) + sizeof((struct cudaDeviceProp){0}.last) - AT(first)}
#define REMOVED(offset, place) {offset, sizeof(struct cudaDeviceProp) - sizeof(int) * (8 - place), sizeof(int)}

static const struct { size_t older, newer, bytes; } runs[] = {
    RUN(0, name, maxGridSize),
    REMOVED(348, 0),  // clockRate
    RUN(352, totalConstMem, texturePitchAlignment),
    REMOVED(384, 1),  // deviceOverlap
    RUN(388, multiProcessorCount, multiProcessorCount),
    REMOVED(392, 2),  // kernelExecTimeoutEnabled
    RUN(396, integrated, canMapHostMemory),
    REMOVED(404, 3),  // computeMode
    RUN(408, maxTexture1D, maxTexture1DMipmap),
    REMOVED(416, 4),  // maxTexture1DLinear
    RUN(420, maxTexture2D, maxSurfaceCubemapLayered),
    RUN(568, surfaceAlignment, unifiedAddressing),
    REMOVED(608, 5),  // memoryClockRate
    RUN(612, memoryBusWidth, localL1CacheSupported),
    RUN(640, sharedMemPerMultiprocessor, hostNativeAtomicSupported),
    REMOVED(668, 6),  // singleToDoublePrecisionPerfRatio
    RUN(672, pageableMemoryAccess, cooperativeLaunch),
    REMOVED(692, 7),  // cooperativeMultiDeviceLaunch
    RUN(696, sharedMemPerBlockOptin, reservedSharedMemPerBlock),
    RUN(728, hostRegisterSupported, unifiedFunctionPointers),
};
enum { RUN_COUNT = sizeof runs / sizeof *runs };

NEWER(cudaGetDeviceProperties, hidden_cudaGetDeviceProperties)

static cudaError_t get_properties(char *older, int device, size_t run_count) {
    struct cudaDeviceProp newer;
    cudaError_t status = hidden_cudaGetDeviceProperties(older ? &newer : NULL, device);
    for (size_t i = 0; status == cudaSuccess && i < run_count; ++i)
        memcpy(older + runs[i].older, (char *)&newer + runs[i].newer, runs[i].bytes);
    return status;
}

OLDER(cudaGetDeviceProperties_v2, void *properties, int device) {
    return get_properties(properties, device, RUN_COUNT);
}

// The plain symbol has CUDA 11's struct, which lacks the last run.
OLDER(cudaGetDeviceProperties, void *properties, int device) {
    return get_properties(properties, device, RUN_COUNT - 1);
}

NEWER(cudaChooseDevice, hidden_cudaChooseDevice)
OLDER(cudaChooseDevice, int *device, const char *older) {
    struct cudaDeviceProp newer = {0};
    for (size_t i = 0; older && i < RUN_COUNT; ++i)
        memcpy((char *)&newer + runs[i].newer, older + runs[i].older, runs[i].bytes);
    return hidden_cudaChooseDevice(device, older ? &newer : NULL);
}
