// Streams, their attributes, events and host functions.
#include "show.cuh"

__global__ void store(int *out) { *out = 1; }
__device__ int variable;
int *device;
cudaStream_t stream, other;
cudaEvent_t event, later;

void show_attributes(cudaStream_t of) {
    cudaStreamAttrValue value = {};
    cudaStreamGetAttribute(of, cudaStreamAttributeAccessPolicyWindow, &value);
    auto window = value.accessPolicyWindow;
    printf("  window %d %zu %g %d %d", !!window.base_ptr, window.num_bytes, window.hitRatio, window.hitProp, window.missProp);
    printf(", policy %d", (cudaStreamGetAttribute(of, cudaStreamAttributeSynchronizationPolicy, &value), value.syncPolicy));
    printf(", priority %d", (cudaStreamGetAttribute(of, cudaStreamAttributePriority, &value), value.priority));
    printf(", domain %d", (cudaStreamGetAttribute(of, cudaStreamAttributeMemSyncDomain, &value), value.memSyncDomain));
    cudaStreamGetAttribute(of, cudaStreamAttributeMemSyncDomainMap, &value);
    printf(", map %d %d\n", value.memSyncDomainMap.default_, value.memSyncDomainMap.remote);
}

cudaError_t set_window(cudaAccessPolicyWindow window) {
    cudaStreamAttrValue value = {};
    value.accessPolicyWindow = window;
    return cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value);
}

void in_a_host_function(void *) {
    int number;
    unsigned flags;
    size_t size;
    void *p;
    cudaDeviceProp properties;
    cudaPointerAttributes attributes;
    cudaFuncAttributes function;
    cudaStream_t made;
    SHOW(cudaGetDeviceCount(&number));
    SHOW(cudaRuntimeGetVersion(&number));
    SHOW(cudaDriverGetVersion(&number));
    SHOW(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 0));
    SHOW(cudaGetDeviceProperties(&properties, 0));
    SHOW(cudaSetDevice(0));
    SHOW(cudaGetDeviceFlags(&flags));
    SHOW(cudaPointerGetAttributes(&attributes, device));
    SHOW(cudaMemGetInfo(&size, &size));
    SHOW(cudaStreamGetFlags(stream, &flags));
    SHOW(cudaStreamCreate(&made));
    SHOW(cudaEventQuery(event));
    SHOW(cudaEventQuery(nullptr));
    SHOW(cudaEventSynchronize(event));
    SHOW(cudaEventRecord(event, other));
    SHOW(cudaMemsetAsync(device, 0, 4, other));
    SHOW(cudaFuncGetAttributes(&function, store));
    SHOW(cudaGetSymbolAddress(&p, variable));
    SHOW(LAUNCH(store<<<1, 1, 0, other>>>(device)));
    SHOW(cudaFree(nullptr));
}

int main() {
    int number;
    unsigned flags;
    unsigned long long id, second;
    float time;
    cudaStreamAttrValue value = {};
    cudaMalloc(&device, 1 << 20), cudaStreamCreate(&stream), cudaStreamCreate(&other);
    SHOW(cudaStreamCreate(nullptr));
    SHOW(cudaStreamCreateWithFlags(nullptr, 0));
    SHOW(cudaStreamCreateWithPriority(nullptr, 0, 0));
    ROW("stream flags", for (unsigned i : {0u, 1u, 2u, 3u, 4u, ~0u}) CODE(cudaStreamCreateWithFlags(&other, i)));
    SHOW(cudaStreamGetFlags(stream, nullptr));
    SHOW(cudaStreamGetPriority(stream, nullptr));
    SHOW(cudaStreamGetId(stream, nullptr));
    for (cudaStream_t each : {(cudaStream_t)0, cudaStreamLegacy, cudaStreamPerThread, stream}) {
        ROW("queries", CODE(cudaStreamGetPriority(each, &number)); CODE(cudaStreamGetDevice(each, &number));
            CODE(cudaStreamGetId(each, &id)); CODE(cudaStreamSynchronize(each)); CODE(cudaStreamQuery(each)));
        show_attributes(each);
    }
    VALUE(cudaStreamGetId(0, &id), cudaStreamGetId(cudaStreamLegacy, &second), id == second);
    VALUE(cudaStreamGetId(0, &id), cudaStreamGetId(cudaStreamPerThread, &second), id == second);
    ROW("get each attribute", for (int i = -1; i < 19; ++i) CODE(cudaStreamGetAttribute(stream, (cudaStreamAttrID)i, &value)));
    ROW("set each to zeros", for (int i = -1; i < 19; ++i) CODE(cudaStreamSetAttribute(other, (cudaStreamAttrID)i, &(value = {}))));
    show_attributes(other);
    for (auto attribute : {cudaStreamAttributeSynchronizationPolicy, cudaStreamAttributeMemSyncDomain, cudaStreamAttributePriority}) {
        printf("attribute %d ", attribute);
        ROW("from -7", for (int i = -7; i < 7; ++i) {
            value = {}, value.priority = i;
            CODE(cudaStreamSetAttribute(stream, attribute, &value));
            printf("/%d", (cudaStreamGetAttribute(stream, attribute, &value), value.priority));
        });
    }
    ROW("domain maps", for (int first : {0, 3, 4}) for (int remote : {0, 3, 4}) {
        value = {}, value.memSyncDomainMap = {(unsigned char)first, (unsigned char)remote};
        CODE(cudaStreamSetAttribute(stream, cudaStreamAttributeMemSyncDomainMap, &value));
    });
    auto normal = cudaAccessPropertyNormal;
    ROW("hit and miss properties", for (int hit = 0; hit < 4; ++hit) for (int miss = 0; miss < 4; ++miss)
        CODE(set_window({device, 4096, 0.5f, (cudaAccessProperty)hit, (cudaAccessProperty)miss})));
    SHOW(set_window({nullptr, 4096, 0.5f, normal, normal}));
    SHOW(set_window({&number, 4, 0.5f, normal, normal}));
    SHOW(set_window({device, 128 << 20, 1, normal, normal}));
    SHOW(set_window({device, (128 << 20) + 1, 1, normal, normal}));
    SHOW(set_window({device, 4096, -0.1f, normal, normal}));
    SHOW(set_window({device, 4096, NAN, normal, normal}));
    SHOW(set_window({device, 0, 2, normal, cudaAccessPropertyPersisting}));
    SHOW(set_window({device + 1, 1001, 0.3f, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming}));
    show_attributes(stream);
    SHOW(cudaStreamCopyAttributes(other, stream));
    show_attributes(other);
    SHOW(cudaStreamCopyAttributes(stream, stream));
    SHOW(cudaStreamCopyAttributes(0, stream));
    show_attributes(0);
    SHOW(value.priority = -1, cudaStreamSetAttribute(0, cudaStreamAttributePriority, &value));
    VALUE(cudaStreamGetPriority(0, &number), number);

    SHOW(cudaEventCreate(nullptr));
    SHOW(cudaEventCreateWithFlags(nullptr, 0));
    ROW("event flags", for (int i = 0; i < 10; ++i) CODE(cudaEventCreateWithFlags(&event, i)));
    cudaEventCreate(&event), cudaEventCreate(&later);
    SHOW(cudaEventQuery(event));
    SHOW(cudaEventSynchronize(event));
    SHOW(cudaEventSynchronize(nullptr));
    SHOW(cudaStreamWaitEvent(stream, event));
    SHOW(cudaEventElapsedTime(&time, event, event));
    SHOW(cudaEventElapsedTime(&time, nullptr, event));
    SHOW(cudaEventRecord(event, cudaStreamPerThread));
    cudaEventSynchronize(event), usleep(2000), cudaEventRecord(later, stream), cudaDeviceSynchronize();
    VALUE(cudaEventElapsedTime(&time, event, event), time == 0);
    VALUE(cudaEventElapsedTime(&time, later, event), time < 0);
    SHOW(cudaEventElapsedTime(&time, event, nullptr));
    SHOW(cudaEventRecordWithFlags(nullptr, stream, 4));
    SHOW(cudaStreamWaitEvent(stream, nullptr, 4));
    ROW("wait flags", for (int i = 0; i < 4; ++i) CODE(cudaStreamWaitEvent(stream, event, i)));
    SHOW(cudaEventRecord(later, stream), cudaEventDestroy(later));

    cudaLaunchHostFunc(stream, in_a_host_function, nullptr), cudaStreamSynchronize(stream);
    for (cudaStream_t each : {(cudaStream_t)0, cudaStreamLegacy, cudaStreamPerThread}) {
        cudaStreamAddCallback(each, [](cudaStream_t given, cudaError_t status, void *) {
            printf("a callback gets the stream %zu and the status %d\n", (size_t)given, status);
        }, nullptr, 0);
        cudaStreamSynchronize(each);
    }
}
