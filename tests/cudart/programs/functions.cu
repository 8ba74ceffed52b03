// A kernel's attributes, its occupancy, and the attributes of a launch.
// environment: FAKECUDA_DEVICE=h100
#include "show.cuh"

__global__ void store(int *out) { *out = 1; }
__global__ void tuned(int *out) { *out = 2; }
__global__ void clustered(int *out) { *out = 3; }
__global__ void roomy(int *out) { *out = 4; }
__global__ void __launch_bounds__(64) bounded(int *out) { *out = 5; }
template <int number> __global__ void barrier() { asm volatile("bar.sync %0;" ::"n"(number)); }
__global__ void any_barrier(int number) { asm volatile("bar.sync %0;" ::"r"(number)); }
__global__ void two_barriers() { asm volatile("bar.sync 0; bar.arrive 6, 32;"); }
__device__ __noinline__ void far_barrier() { asm volatile("bar.sync 7;"); }
__global__ void calls_barrier() { far_barrier(); }
__device__ int variable;
int *device;

int blocks(const void *kernel, int threads, size_t shared = 0) {
    int count = -1;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, kernel, threads, shared);
    return count;
}

void by_shared_memory(const char *label, const void *kernel) {
    ROW(label, for (int bytes : {0, 1, 1024, 7168, 7169, 16384, 32768, 49152}) printf(" %d", blocks(kernel, 32, bytes)));
}

cudaError_t launch(int id, cudaLaunchAttributeValue value, dim3 grid = 2, int copies = 1, void (*kernel)(int *) = store) {
    cudaLaunchAttribute attributes[2] = {{(cudaLaunchAttributeID)id, {}, value}, {(cudaLaunchAttributeID)id, {}, value}};
    cudaLaunchConfig_t config = {grid, 1, 0, 0, attributes, (unsigned)copies};
    return cudaLaunchKernelEx(&config, kernel, device);
}

cudaLaunchAttributeValue words(int first, int second = 0, int third = 0) {
    cudaLaunchAttributeValue value = {};
    value.clusterDim = {(unsigned)first, (unsigned)second, (unsigned)third};
    return value;
}

int main() {
    int number;
    size_t size, offset;
    const char *name;
    void *arguments[] = {&device};
    cudaFuncAttributes attributes;
    cudaKernel_t kernel;
    cudaFunction_t function;
    cudaMalloc(&device, 4096);
    SHOW(cudaFuncGetAttributes(nullptr, store));
    SHOW(cudaFuncGetAttributes(&attributes, (void *)&variable));
    SHOW(cudaFuncGetName(nullptr, (void *)store));
    SHOW(cudaFuncGetName(&name, (void *)nullptr));
    SHOW(cudaFuncGetName(&name, (void *)blocks));
    SHOW(cudaFuncGetParamInfo((void *)store, 0, nullptr, &size));
    SHOW(cudaFuncGetParamInfo((void *)store, 0, &offset, nullptr));
    SHOW(cudaFuncGetParamInfo(nullptr, 0, &offset, &size));
    SHOW(cudaFuncGetParamInfo((void *)blocks, 0, &offset, &size));
    SHOW(cudaFuncSetAttribute((void *)nullptr, cudaFuncAttributeMaxDynamicSharedMemorySize, 0));
    SHOW(cudaFuncSetAttribute((void *)blocks, cudaFuncAttributeMaxDynamicSharedMemorySize, 0));
    SHOW(cudaFuncSetCacheConfig((void *)nullptr, cudaFuncCachePreferL1));
    SHOW(cudaFuncSetCacheConfig((void *)blocks, cudaFuncCachePreferL1));
    ROW("bank sizes", for (int i = -1; i < 4; ++i) CODE(cudaFuncSetSharedMemConfig(store, (cudaSharedMemConfig)i)));
    SHOW(cudaGetKernel(nullptr, (void *)store));
    SHOW(cudaGetKernel(&kernel, (void *)nullptr));
    SHOW(cudaGetKernel(&kernel, (void *)blocks));
    SHOW(cudaGetKernel(&kernel, (void *)store));
    SHOW(cudaLaunchKernel((void *)kernel, 1, 1, arguments));
    SHOW(cudaKernelSetAttributeForDevice(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 49152, 0));
    SHOW(cudaKernelSetAttributeForDevice(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 49152, 99));
    SHOW(cudaKernelSetAttributeForDevice(nullptr, cudaFuncAttributeMaxDynamicSharedMemorySize, 49152, 0));
    SHOW(cudaGetFuncBySymbol(nullptr, (void *)store));
    SHOW(cudaGetFuncBySymbol(&function, nullptr));
    SHOW(cudaGetFuncBySymbol(&function, (void *)blocks));
    for (int attribute = 7; attribute < 18; ++attribute) {
        printf("function attribute %d ", attribute);
        ROW("from -2", for (int value : {-2, -1, 3, 2, 0, 1}) CODE(cudaFuncSetAttribute(clustered, (cudaFuncAttribute)attribute, value)));
    }
    cudaFuncGetAttributes(&attributes, clustered);
    printf("  %d, %d x %d x %d, %d, %d\n", attributes.clusterDimMustBeSet, attributes.requiredClusterWidth, attributes.requiredClusterHeight,
           attributes.requiredClusterDepth, attributes.clusterSchedulingPolicyPreference, attributes.nonPortableClusterSizeAllowed);
    SHOW(LAUNCH(clustered<<<1, 1>>>(device)));
    VALUE(cudaFuncGetAttributes(&attributes, bounded), attributes.maxThreadsPerBlock);
    SHOW(LAUNCH(bounded<<<1, 65>>>(device)));

    ROW("blocks by barrier", for (auto each : {barrier<0>, barrier<1>, barrier<2>, barrier<3>, barrier<4>, barrier<9>, barrier<15>})
        printf(" %d", blocks((void *)each, 32)));
    VALUE(blocks((void *)any_barrier, 32));
    VALUE(blocks((void *)two_barriers, 32));
    VALUE(blocks((void *)calls_barrier, 32));
    for (int whole = 0; whole < 4; ++whole)
        for (int own : {0, 1, 2, 3, 0}) {
            cudaDeviceSetCacheConfig((cudaFuncCache)whole), cudaFuncSetCacheConfig(tuned, (cudaFuncCache)own);
            printf("the device prefers %d, the kernel %d", whole, own);
            by_shared_memory("", (void *)tuned);
        }
    for (int carveout : {0, 1, 3, 4, 7, 8, 14, 15, 28, 29, 43, 44, 57, 58, 71, 72, 85, 86, 100, -1}) {
        cudaFuncSetCacheConfig(tuned, cudaFuncCachePreferL1), cudaFuncSetAttribute(tuned, cudaFuncAttributePreferredSharedMemoryCarveout, carveout);
        printf("a carve-out of %d", carveout);
        by_shared_memory("", (void *)tuned);
    }
    cudaFuncSetAttribute(tuned, cudaFuncAttributePreferredSharedMemoryCarveout, 50), cudaFuncSetCacheConfig(tuned, cudaFuncCachePreferL1);
    by_shared_memory("a carve-out, then a preference", (void *)tuned);
    VALUE(cudaFuncGetAttributes(&attributes, tuned), attributes.preferredShmemCarveout);
    cudaDeviceSetCacheConfig(cudaFuncCachePreferNone);
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(nullptr, store, 32, 0));
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, (void *)nullptr, 32, 0));
    SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, (void *)blocks, 32, 0));
    VALUE(blocks((void *)store, 32, ~0ul));
    ROW("occupancy flags", for (int i = 0; i < 4; ++i) CODE(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&number, store, 32, 0, i)));
    cudaFuncSetAttribute(roomy, cudaFuncAttributeMaxDynamicSharedMemorySize, 200000);
    for (auto each : {store, roomy, tuned})
        for (int threads : {0, 32, 1024, 1025})
            ROW("available shared memory", for (int count : {-1, 0, 1, 2, 3, 7, 32, 33})
                if (CODE(cudaOccupancyAvailableDynamicSMemPerBlock(&size, each, count, threads))) printf("/%zu", size));
    for (auto each : {store, bounded}) {
        int grid, block;
        cudaOccupancyMaxPotentialBlockSize(&grid, &block, each);
        printf("the best block has %d threads, in a grid of %d\n", block, grid);
    }

    cudaLaunchConfig_t config = {1, 1};
    SHOW(cudaLaunchKernelExC(&config, nullptr, arguments));
    SHOW(config.numAttrs = 1, cudaLaunchKernelExC(&config, (void *)store, arguments));
    SHOW(cudaLaunchKernel((void *)store, 1, 1, arguments, ~0ul));
    SHOW(cudaLaunchKernel((void *)store, 1, 1, arguments, 1ul << 32));
    SHOW(cudaLaunchKernel((void *)store, 1, dim3(1, 1, 65), arguments));
    SHOW(cudaLaunchKernel((void *)store, dim3(1, 65536), 1, arguments));
    SHOW(cudaLaunchCooperativeKernel((void *)store, 1, 1, arguments, 49153));
    SHOW(cudaLaunchCooperativeKernel((void *)barrier<15>, 4 * 132 + 1, 32, nullptr));
    ROW("each attribute with zeros", for (int id = -1; id < 19; ++id) CODE(launch(id, {})));
    ROW("each twice", for (int id : {0, 1, 2, 6, 8, 10, 14}) CODE(launch(id, {}, 2, 2)));
    for (int id : {2, 3, 5, 6, 8, 10, 14, 16}) {
        printf("launch attribute %d", id);
        ROW("", for (int value : {-2, -1, 1, 2, 3, 4, 5, 100, 101}) CODE(launch(id, words(value))));
    }
    ROW("domain maps", for (int map : {0x0303, 0x0400, 0x0004}) CODE(launch(cudaLaunchAttributeMemSyncDomainMap, words(map))));
    cudaLaunchAttributeValue value = {};
    SHOW(value.accessPolicyWindow = {device, 64, 2}, launch(cudaLaunchAttributeAccessPolicyWindow, value));
    SHOW(value.accessPolicyWindow = {device, 1 << 30, 1}, launch(cudaLaunchAttributeAccessPolicyWindow, value));
    SHOW(launch(cudaLaunchAttributeClusterDimension, words(1, 1, 1)));
    SHOW(launch(cudaLaunchAttributeClusterDimension, words(1, 0, 1)));
    SHOW(launch(cudaLaunchAttributeClusterDimension, words(2, 1, 1)));
    SHOW(launch(cudaLaunchAttributeClusterDimension, words(3, 1, 1)));
    SHOW(launch(cudaLaunchAttributeClusterDimension, words(32, 1, 1), 32));
    SHOW(launch(cudaLaunchAttributePreferredClusterDimension, words(2, 1, 1)));
    SHOW(launch(cudaLaunchAttributeDeviceUpdatableKernelNode, words(1)));
    for (int id : {cudaLaunchAttributeProgrammaticEvent, cudaLaunchAttributeLaunchCompletionEvent})
        ROW("an event of a launch", for (int kind : {0, cudaEventDisableTiming, cudaEventDisableTiming | cudaEventInterprocess})
            for (int flags : {0, 1, 2}) {
                value = {}, cudaEventCreateWithFlags(&value.programmaticEvent.event, kind), value.programmaticEvent.flags = flags;
                CODE(launch(id, value));
            });
    cudaFuncSetAttribute(tuned, cudaFuncAttributePreferredSharedMemoryCarveout, 0);
    ROW("cooperative grids under a small carve-out", for (int count : {1, 2, 13, 14})
        CODE(cudaLaunchCooperativeKernel((void *)tuned, count * 132, 32, arguments, 16384)));
    SHOW(cudaFuncSetAttribute(clustered, cudaFuncAttributeRequiredClusterWidth, 2));
    SHOW(LAUNCH(clustered<<<3, 1>>>(device)));
    SHOW(launch(cudaLaunchAttributeClusterDimension, words(1, 1, 1), 2, 1, clustered));
    SHOW(launch(cudaLaunchAttributeClusterDimension, words(16, 1, 1), 16));
    SHOW(launch(cudaLaunchAttributePreferredClusterDimension, words(1, 1, 1)));
    SHOW(cudaDeviceSynchronize());
}
