// The end of cuda_runtime_api.h: the calls and prototypes of CUDA 12, over those of 13.
#pragma once
#pragma GCC system_header

#include "switches.h"

#if __FAKECUDA_HAS_OLDER_CALLS && !defined __CUDA_API_VERSION_INTERNAL
#include "renamed.h"
#ifndef __CUDACC__
#include "../fakecuda_references.h"
#endif

// A program's own function of the same name wins over a template.
#if defined __cplusplus && __cplusplus >= 201103L
#define __FAKECUDA_CALL(replacement) template <class = void> __FAKECUDA_REMOVED(replacement) inline cudaError_t
#else
#define __FAKECUDA_CALL(replacement) __FAKECUDA_REMOVED(replacement) static __inline__ cudaError_t
#endif
#ifdef __cplusplus
#define __FAKECUDA_PROTOTYPE(name, news) __FAKECUDA_CALL("the prototype with " news) name
#define __FAKECUDA_OR_0 = 0
extern "C++" {
#else
#define __FAKECUDA_PROTOTYPE(name, news) __FAKECUDA_CALL("the prototype with " news) __older_##name
#define __FAKECUDA_OR_0
#endif

#ifndef cudaThreadSynchronize
__FAKECUDA_CALL("cudaDeviceSynchronize") cudaThreadSynchronize(void) { return cudaDeviceSynchronize(); }
#endif
#ifndef cudaThreadExit
__FAKECUDA_CALL("cudaDeviceReset") cudaThreadExit(void) { return cudaDeviceReset(); }
#endif
#ifndef cudaThreadSetLimit
__FAKECUDA_CALL("cudaDeviceSetLimit") cudaThreadSetLimit(enum cudaLimit limit, size_t value) {
    return cudaDeviceSetLimit(limit, value);
}
#endif
#ifndef cudaThreadGetLimit
__FAKECUDA_CALL("cudaDeviceGetLimit") cudaThreadGetLimit(size_t *value, enum cudaLimit limit) {
    return cudaDeviceGetLimit(value, limit);
}
#endif
#ifndef cudaThreadSetCacheConfig
__FAKECUDA_CALL("cudaDeviceSetCacheConfig") cudaThreadSetCacheConfig(enum cudaFuncCache config) {
    return cudaDeviceSetCacheConfig(config);
}
#endif
#ifndef cudaThreadGetCacheConfig
__FAKECUDA_CALL("cudaDeviceGetCacheConfig") cudaThreadGetCacheConfig(enum cudaFuncCache *config) {
    return cudaDeviceGetCacheConfig(config);
}
#endif
__FAKECUDA_CALL("nothing") cudaSetDoubleForDevice(double *value) { return cudaSuccess; }
__FAKECUDA_CALL("nothing") cudaSetDoubleForHost(double *value) { return cudaSuccess; }

static __inline__ struct cudaMemLocation __older_location(int device) {
    struct cudaMemLocation location;
    location.type = device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
    location.id = device == cudaCpuDeviceId ? 0 : device;
    return location;
}

__FAKECUDA_PROTOTYPE(cudaMemPrefetchAsync, "a cudaMemLocation")
(const void *memory, size_t size, int device, cudaStream_t stream __FAKECUDA_OR_0) {
    return cudaMemPrefetchAsync(memory, size, __older_location(device), 0, stream);
}
__FAKECUDA_PROTOTYPE(cudaGraphAddNode, "edge data")
(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count,
 struct cudaGraphNodeParams *what) {
    return cudaGraphAddNode(node, graph, after, 0, count, what);
}
__FAKECUDA_PROTOTYPE(cudaGraphAddDependencies, "edge data")
(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count) {
    return cudaGraphAddDependencies(graph, from, to, 0, count);
}
__FAKECUDA_PROTOTYPE(cudaGraphRemoveDependencies, "edge data")
(cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count) {
    return cudaGraphRemoveDependencies(graph, from, to, 0, count);
}
__FAKECUDA_PROTOTYPE(cudaGraphGetEdges, "edge data")
(cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to, size_t *count) {
    return cudaGraphGetEdges(graph, from, to, 0, count);
}
__FAKECUDA_PROTOTYPE(cudaGraphNodeGetDependencies, "edge data")
(cudaGraphNode_t node, cudaGraphNode_t *found, size_t *count) {
    return cudaGraphNodeGetDependencies(node, found, 0, count);
}
__FAKECUDA_PROTOTYPE(cudaGraphNodeGetDependentNodes, "edge data")
(cudaGraphNode_t node, cudaGraphNode_t *found, size_t *count) {
    return cudaGraphNodeGetDependentNodes(node, found, 0, count);
}
__FAKECUDA_PROTOTYPE(cudaStreamGetCaptureInfo, "edge data")
(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
 unsigned long long *id, cudaGraph_t *graph, const cudaGraphNode_t **after,
 size_t *count) {
    return cudaStreamGetCaptureInfo(stream, status, id, graph, after, 0, count);
}
__FAKECUDA_PROTOTYPE(cudaStreamUpdateCaptureDependencies, "edge data")
(cudaStream_t stream, cudaGraphNode_t *after, size_t count,
 unsigned int flags __FAKECUDA_OR_0) {
    return cudaStreamUpdateCaptureDependencies(stream, after, (const cudaGraphEdgeData *)0, count, flags);
}

#ifdef __cplusplus
__FAKECUDA_PROTOTYPE(cudaMemAdvise, "a cudaMemLocation")
(const void *memory, size_t size, enum cudaMemoryAdvise advice, int device) {
    return cudaMemAdvise(memory, size, advice, __older_location(device));
}
__FAKECUDA_PROTOTYPE(cudaMemcpyBatchAsync, "no failIdx")
(void *const *to, const void *const *from, const size_t *sizes, size_t count, cudaMemcpyAttributes *attributes,
 size_t *firsts, size_t attribute_count, size_t *failed, cudaStream_t stream) {
    if (failed) *failed = ~size_t(0);
    return cudaMemcpyBatchAsync(to, from, sizes, count, attributes, firsts, attribute_count, stream);
}
__FAKECUDA_PROTOTYPE(cudaMemcpy3DBatchAsync, "no failIdx")
(size_t count, cudaMemcpy3DBatchOp *copies, size_t *failed, unsigned long long flags, cudaStream_t stream) {
    if (failed) *failed = ~size_t(0);
    return cudaMemcpy3DBatchAsync(count, copies, flags, stream);
}
}
#else
// C has no overloads, so the arguments choose.
#define __FAKECUDA_CHOOSE(count, name, ...) __FAKECUDA_IF_##count(__older_##name, name, __VA_ARGS__)(__VA_ARGS__)
#define cudaGraphAddNode(...) __FAKECUDA_CHOOSE(5, cudaGraphAddNode, __VA_ARGS__)
#define cudaGraphAddDependencies(...) __FAKECUDA_CHOOSE(4, cudaGraphAddDependencies, __VA_ARGS__)
#define cudaGraphRemoveDependencies(...) __FAKECUDA_CHOOSE(4, cudaGraphRemoveDependencies, __VA_ARGS__)
#define cudaGraphGetEdges(...) __FAKECUDA_CHOOSE(4, cudaGraphGetEdges, __VA_ARGS__)
#define cudaGraphNodeGetDependencies(...) __FAKECUDA_CHOOSE(3, cudaGraphNodeGetDependencies, __VA_ARGS__)
#define cudaGraphNodeGetDependentNodes(...) __FAKECUDA_CHOOSE(3, cudaGraphNodeGetDependentNodes, __VA_ARGS__)
#ifndef __CUDART_API_PER_THREAD_DEFAULT_STREAM  // which has made macros of these names already
#define cudaMemPrefetchAsync(...) __FAKECUDA_CHOOSE(4, cudaMemPrefetchAsync, __VA_ARGS__)
#define cudaStreamGetCaptureInfo(...) __FAKECUDA_CHOOSE(6, cudaStreamGetCaptureInfo, __VA_ARGS__)
#define cudaStreamUpdateCaptureDependencies(...) __FAKECUDA_CHOOSE(4, cudaStreamUpdateCaptureDependencies, __VA_ARGS__)
#endif
static __inline__ cudaError_t __older_advise(const void *memory, size_t size, enum cudaMemoryAdvise advice,
                                             int device) {
    return cudaMemAdvise(memory, size, advice, __older_location(device));
}
#define cudaMemAdvise(memory, size, advice, ...)                                                                     \
    __builtin_choose_expr(__builtin_types_compatible_p(__typeof__(__VA_ARGS__), int), __older_advise, cudaMemAdvise) \
        (memory, size, advice, __VA_ARGS__)
#endif

#undef __FAKECUDA_CALL
#undef __FAKECUDA_OR_0
#undef __FAKECUDA_PROTOTYPE
#endif
