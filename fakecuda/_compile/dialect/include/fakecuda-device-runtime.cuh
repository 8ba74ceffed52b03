// The API that kernels can call, in place of NVIDIA's libcudadevrt. It is linked into the modules that use it.
//
// A call becomes a request in a mailbox, which fakecuda/_runtime/code/device_runtime.py reads whenever the kernel pauses.
// Launches and copies run after the grid that asked for them, in the order of their requests. CUDA allows that,
// and it satisfies every stream and event, so those need no state.
#pragma once

namespace {

enum Kind : unsigned { LAUNCH, COPY, FILL, DEVICE, DEVICE_COUNT, CACHE_CONFIG, LIMIT, ATTRIBUTE, OCCUPANCY, FUNCTION_ATTRIBUTE };
constexpr unsigned AWAITED = ~0u, ERROR_BUCKETS = 256;

struct alignas(16) Request {
    Request *next;
    Kind kind;
    volatile unsigned status;
    cudaStream_t stream;
    volatile size_t words[9];  // the answer to a question comes back in the first
};

struct LastError {
    LastError *next;
    size_t thread;
    cudaError_t status;
};

}  // namespace

extern "C" {
__device__ struct {
    char *arena;
    size_t capacity, parameter_bytes, unchecked_threads, launch_room;
    unsigned long long tail_launches, used, newest_request, errors[ERROR_BUCKETS];
} fakecuda_mailbox;
}

namespace {

__device__ void *reserve(size_t size) {
    size = (size + 15) / 16 * 16;
    size_t offset = atomicAdd(&fakecuda_mailbox.used, size);
    return offset + size <= fakecuda_mailbox.capacity ? fakecuda_mailbox.arena + offset : nullptr;
}

template <class Item> __device__ void push(unsigned long long *list, Item *item) {
    for (unsigned long long seen = atomicAdd(list, 0), expected = ~seen; seen != expected;) {
        item->next = (Item *)(expected = seen);
        __threadfence();
        seen = atomicCAS(list, expected, (unsigned long long)item);
    }
}

__device__ size_t own_thread() {
    size_t block = blockIdx.x + gridDim.x * (blockIdx.y + (size_t)gridDim.y * blockIdx.z);
    return block * 1025 + threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

// Only threads that have had an error have a record.
__device__ LastError *own_last_error() {
    auto *error = (LastError *)atomicAdd(&fakecuda_mailbox.errors[own_thread() % ERROR_BUCKETS], 0);
    __threadfence();
    while (error && error->thread != own_thread()) error = error->next;
    return error;
}

__device__ __noinline__ cudaError_t finish(cudaError_t status) {
    if (status == cudaSuccess) return status;
    if (LastError *known = own_last_error()) {
        known->status = status;
    } else if (auto *error = (LastError *)reserve(sizeof(LastError))) {
        *error = {nullptr, own_thread(), status};
        push(&fakecuda_mailbox.errors[own_thread() % ERROR_BUCKETS], error);
    }
    return status;
}

template <class... Words> __device__ void describe(Request *request, Kind kind, Words... words) {
    request->kind = kind;
    volatile size_t *next = request->words;
    ((*next++ = (size_t)words), ...);
}

template <class... Words> __device__ Request *make_request(size_t extra_bytes, Kind kind, Words... words) {
    auto *request = (Request *)reserve(sizeof(Request) + extra_bytes);
    if (request) describe(request, kind, words...);
    return request;
}

__device__ __noinline__ cudaError_t post(Request *request, cudaStream_t stream, bool waits_for_answer) {
    if (!request) return finish(cudaErrorLaunchPendingCountExceeded);
    request->stream = stream;
    request->status = waits_for_answer ? AWAITED : 0;
    push(&fakecuda_mailbox.newest_request, request);
    if (!waits_for_answer) return cudaSuccess;
    while (request->status == AWAITED) {
    }
    return finish((cudaError_t)request->status);
}

template <class Answer, class... Words> __device__ cudaError_t ask(Answer *answer, Kind kind, Words... words) {
    Request *request = make_request(0, kind, words...);
    cudaError_t status = post(request, nullptr, true);
    if (status == cudaSuccess) *answer = (Answer)request->words[0];
    return status;
}

template <class Value> __device__ cudaError_t give(Value *out, Value value) {
    if (!out) return finish(cudaErrorInvalidValue);
    *out = value;
    return cudaSuccess;
}

__device__ char *corner(cudaPitchedPtr volume, cudaPos at) {
    return (char *)volume.ptr + at.x + volume.pitch * (at.y + volume.ysize * at.z);
}

__device__ cudaError_t copy(cudaPitchedPtr to, cudaPitchedPtr from, cudaExtent size, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    if (kind != cudaMemcpyDeviceToDevice && kind != cudaMemcpyDefault) return finish(cudaErrorInvalidMemcpyDirection);
    Request *request = make_request(0, COPY, size.width, size.height, size.depth, to.ptr, to.pitch, to.ysize, from.ptr,
                                    from.pitch, from.ysize);
    return post(request, stream, false);
}

}  // namespace

// The compiler reserves the real names, so these are renamed in the PTX.
#define CALL(result, name) extern "C" __device__ __noinline__ result fakecudaCDP2##name
#define STREAM_CALL(name, parameters, ...)                                     \
    CALL(cudaError_t, name) parameters { return __VA_ARGS__; }                 \
    CALL(cudaError_t, name##_ptsz) parameters { return __VA_ARGS__; }

CALL(void *, GetParameterBufferV2)(void *kernel, dim3 grid, dim3 block, unsigned shared) {
    Request *request = make_request(fakecuda_mailbox.parameter_bytes, LAUNCH, kernel, grid.x, grid.y, grid.z, block.x,
                                    block.y, block.z, shared);
    return request ? request + 1 : (finish(cudaErrorLaunchPendingCountExceeded), nullptr);
}

CALL(void *, GetParameterBuffer)(size_t, size_t) { return fakecudaCDP2GetParameterBufferV2(nullptr, 1, 1, 0); }

// A launch that every device accepts does not wait for the host's verdict.
static __device__ cudaError_t launch(void *parameters, cudaStream_t stream) {
    // Tail launches are certain to be pending together. How many others are depends on a GPU's timing.
    size_t pending = stream == cudaStreamTailLaunch ? atomicAdd(&fakecuda_mailbox.tail_launches, 1) : 0;
    if (pending >= fakecuda_mailbox.launch_room) return finish(cudaErrorLaunchPendingCountExceeded);
    Request *request = (Request *)parameters - 1;
    volatile size_t *grid = request->words + 1, *block = request->words + 4, shared = request->words[7];
    bool is_plain = shared <= 16384 && block[0] * block[1] * block[2] <= fakecuda_mailbox.unchecked_threads;
    for (int axis = 0; axis < 3; ++axis)
        is_plain &= grid[axis] - 1 < 65535 && block[axis] - 1 < (axis < 2 ? 1024 : 64);
    return post(request, stream, !is_plain);
}

static __device__ cudaError_t launch(void *kernel, void *parameters, dim3 grid, dim3 block, unsigned shared,
                                     cudaStream_t stream) {
    if (!parameters && !(parameters = fakecudaCDP2GetParameterBuffer(0, 0))) return cudaErrorLaunchPendingCountExceeded;
    describe((Request *)parameters - 1, LAUNCH, kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared);
    return launch(parameters, stream);
}

static __device__ cudaError_t fill(cudaPitchedPtr to, int value, cudaExtent size, cudaStream_t stream) {
    return post(make_request(0, FILL, size.width, size.height, size.depth, to.ptr, to.pitch, to.ysize, value & 0xff),
                stream, false);
}

STREAM_CALL(LaunchDeviceV2, (void *parameters, cudaStream_t stream), launch(parameters, stream))
STREAM_CALL(LaunchDevice, (void *kernel, void *parameters, dim3 grid, dim3 block, unsigned shared, cudaStream_t stream),
            launch(kernel, parameters, grid, block, shared, stream))

// PTX that other compilers write launches by these names, which CUDA's manual gives.
#define PTX_CALL(result, name, parameters, ...) \
    extern "C" __device__ __noinline__ result fakecudaPtx##name parameters { return fakecudaCDP2##name(__VA_ARGS__); }
PTX_CALL(void *, GetParameterBuffer, (size_t alignment, size_t size), alignment, size)
PTX_CALL(void *, GetParameterBufferV2, (void *kernel, dim3 grid, dim3 block, unsigned shared),
         kernel, grid, block, shared)
PTX_CALL(cudaError_t, LaunchDeviceV2, (void *parameters, cudaStream_t stream), parameters, stream)
PTX_CALL(cudaError_t, LaunchDevice,
         (void *kernel, void *parameters, dim3 grid, dim3 block, unsigned shared, cudaStream_t stream),
         kernel, parameters, grid, block, shared, stream)

STREAM_CALL(MemcpyAsync, (void *to, void *from, size_t size, cudaMemcpyKind kind, cudaStream_t stream),
            copy({to}, {from}, {size, 1, 1}, kind, stream))
STREAM_CALL(Memcpy2DAsync,
            (void *to, size_t to_pitch, void *from, size_t from_pitch, size_t width, size_t height, cudaMemcpyKind kind,
             cudaStream_t stream),
            copy({to, to_pitch}, {from, from_pitch}, {width, height, 1}, kind, stream))
STREAM_CALL(Memcpy3DAsync, (const cudaMemcpy3DParms *p, cudaStream_t stream),
            copy({corner(p->dstPtr, p->dstPos), p->dstPtr.pitch, 0, p->dstPtr.ysize},
                 {corner(p->srcPtr, p->srcPos), p->srcPtr.pitch, 0, p->srcPtr.ysize}, p->extent, p->kind, stream))
STREAM_CALL(MemsetAsync, (void *to, int value, size_t size, cudaStream_t stream), fill({to}, value, {size, 1, 1}, stream))
STREAM_CALL(Memset2DAsync, (void *to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream),
            fill({to, pitch}, value, {width, height, 1}, stream))
STREAM_CALL(Memset3DAsync, (cudaPitchedPtr to, int value, cudaExtent size, cudaStream_t stream),
            fill(to, value, size, stream))
STREAM_CALL(StreamWaitEvent, (cudaStream_t, cudaEvent_t, unsigned), cudaSuccess)
STREAM_CALL(EventRecord, (cudaEvent_t, cudaStream_t), cudaSuccess)
STREAM_CALL(EventRecordWithFlags, (cudaEvent_t, cudaStream_t, unsigned), cudaSuccess)

CALL(cudaError_t, StreamCreateWithFlags)(cudaStream_t *stream, unsigned flags) {
    return flags <= cudaStreamNonBlocking ? give(stream, (cudaStream_t)&fakecuda_mailbox) : finish(cudaErrorInvalidValue);
}
CALL(cudaError_t, EventCreateWithFlags)(cudaEvent_t *event, unsigned flags) {
    return flags == cudaEventDisableTiming ? give(event, (cudaEvent_t)&fakecuda_mailbox) : finish(cudaErrorInvalidValue);
}
CALL(cudaError_t, StreamDestroy)(cudaStream_t) { return cudaSuccess; }
CALL(cudaError_t, EventDestroy)(cudaEvent_t) { return cudaSuccess; }

CALL(cudaError_t, Malloc)(void **pointer, size_t size) {
    *pointer = malloc(size);
    return finish(*pointer || !size ? cudaSuccess : cudaErrorMemoryAllocation);
}
CALL(cudaError_t, Free)(void *pointer) { return free(pointer), cudaSuccess; }

CALL(cudaError_t, PeekAtLastError)() {
    LastError *error = own_last_error();
    return error ? error->status : cudaSuccess;
}
CALL(cudaError_t, GetLastError)() {
    cudaError_t status = fakecudaCDP2PeekAtLastError();
    if (status != cudaSuccess) own_last_error()->status = cudaSuccess;
    return status;
}

// The errors that these calls can return.
#define ERRORS(X)                                                                                                    \
    X(cudaSuccess, "no error")                                                                                       \
    X(cudaErrorInvalidValue, "invalid argument")                                                                     \
    X(cudaErrorMemoryAllocation, "out of memory")                                                                    \
    X(cudaErrorInvalidConfiguration, "invalid configuration argument")                                               \
    X(cudaErrorInvalidMemcpyDirection, "invalid copy direction for memcpy")                                          \
    X(cudaErrorLaunchPendingCountExceeded, "launch failed because launch would exceed cudaLimitDevRuntimePendingLaunchCount") \
    X(cudaErrorInvalidDevice, "invalid device ordinal")                                                              \
    X(cudaErrorUnsupportedLimit, "limit is not supported on this architecture")                                      \
    X(cudaErrorLaunchOutOfResources, "too many resources requested for launch")                                      \
    X(cudaErrorNotSupported, "operation not supported")
#define NAME(code, text) status == code ? #code:
#define TEXT(code, text) status == code ? text:
CALL(const char *, GetErrorName)(cudaError_t status) { return ERRORS(NAME) "unrecognized error code"; }
CALL(const char *, GetErrorString)(cudaError_t status) { return ERRORS(TEXT) "unrecognized error code"; }

CALL(cudaError_t, RuntimeGetVersion)(int *version) { return give(version, 13000); }
CALL(cudaError_t, GetDevice)(int *device) { return ask(device, DEVICE); }
CALL(cudaError_t, GetDeviceCount)(int *count) { return ask(count, DEVICE_COUNT); }
CALL(cudaError_t, DeviceGetCacheConfig)(cudaFuncCache *config) { return ask(config, CACHE_CONFIG); }
CALL(cudaError_t, DeviceGetSharedMemConfig)(int *config) { return give(config, 1); }
CALL(cudaError_t, DeviceGetLimit)(size_t *value, int limit) { return ask(value, LIMIT, limit); }
CALL(cudaError_t, DeviceGetAttribute)(int *value, int attribute, int device) {
    return ask(value, ATTRIBUTE, attribute, device);
}
CALL(cudaError_t, OccupancyMaxActiveBlocksPerMultiprocessor)(int *blocks, void *kernel, int threads, size_t shared) {
    return ask(blocks, OCCUPANCY, kernel, (unsigned)threads, shared);
}
CALL(cudaError_t, OccupancyMaxActiveBlocksPerMultiprocessorWithFlags)(int *blocks, void *kernel, int threads,
                                                                      size_t shared, unsigned) {
    return fakecudaCDP2OccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, threads, shared);
}
CALL(cudaError_t, FuncGetAttributes)(cudaFuncAttributes *out, void *kernel) {
    *out = {};
    int number = 0;
    cudaError_t status = cudaSuccess;
    auto get = [&](auto *...fields) { ((status = ask(fields, FUNCTION_ATTRIBUTE, kernel, number++)), ...); };
    get(&out->maxThreadsPerBlock, &out->sharedSizeBytes, &out->constSizeBytes, &out->localSizeBytes, &out->numRegs,
        &out->ptxVersion, &out->binaryVersion, &out->cacheModeCA, &out->maxDynamicSharedSizeBytes,
        &out->preferredShmemCarveout);
    return status;
}

// A conditional node's handle is the address of its value.
extern "C" __device__ __noinline__ void fakecudaGraphSetConditional(unsigned *handle, unsigned value) {
    atomicExch(handle, value);
}
