// The .txt beside each program is what it printed on a GPU of compute capability 9.0 with CUDA 13.0, built with
// `nvcc -arch=sm_90`.
#pragma once
#include <cooperative_groups.h>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <cuda_pipeline.h>
#include <initializer_list>
#include <vector>

namespace cg = cooperative_groups;

#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
inline void show(const char *call, cudaError_t status) {
    cudaGetLastError();
    printf("%s: %s\n", call, cudaGetErrorName(status));
}
#define LAUNCH(...) ((__VA_ARGS__), cudaPeekAtLastError())

// A launch's configuration. A cluster with no width leaves the attribute out.
struct Config : cudaLaunchConfig_t {
    cudaLaunchAttribute list[4] = {};
    Config(dim3 grid, dim3 block, dim3 cluster = 0, size_t shared = 0) : cudaLaunchConfig_t{grid, block, shared, 0, list, 0} {
        if (cluster.x) add(cudaLaunchAttributeClusterDimension).clusterDim = {cluster.x, cluster.y, cluster.z};
    }
    cudaLaunchAttributeValue &add(cudaLaunchAttributeID id) {
        list[numAttrs].id = id;
        return list[numAttrs++].val;
    }
};
template <class Kernel, class... Arguments> cudaError_t launch(const Config &config, Kernel kernel, Arguments... arguments) {
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

inline int *numbers(int count, int step = 0) {
    std::vector<int> host(count);
    for (int i = 0; i < count; i++) host[i] = i * step;
    int *device;
    cudaMalloc(&device, count * sizeof(int));
    cudaMemcpy(device, host.data(), count * sizeof(int), cudaMemcpyHostToDevice);
    return device;
}

// The first values, and a hash of all.
inline void print(const char *what, const int *device, int count) {
    std::vector<int> host(count);
    printf("%s: %s", what, cudaGetErrorName(cudaMemcpy(host.data(), device, count * sizeof(int), cudaMemcpyDeviceToHost)));
    unsigned hash = 0;
    for (int value : host) hash = hash * 1000003 + value;
    for (int i = 0; i < count && i < 16; i++) printf(" %d", host[i]);
    printf(" #%08x\n", hash);
}

__device__ inline unsigned in_shared(const void *pointer) { return __cvta_generic_to_shared(pointer); }
__device__ inline unsigned in_block(const void *pointer, unsigned rank) {
    unsigned address;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(in_shared(pointer)), "r"(rank));
    return address;
}
__device__ inline void start_barrier(uint64_t *barrier, int count) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1; fence.mbarrier_init.release.cluster;" ::"r"(in_shared(barrier)), "r"(count) : "memory");
}
__device__ inline void expect_bytes(uint64_t *barrier, int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(in_shared(barrier)), "r"(bytes) : "memory");
}
__device__ inline void wait_for(uint64_t *barrier, int parity) {
    for (int done = 0, tries = 0; !done; tries++) {
        if (tries == 100000) __trap();
        asm volatile("{.reg .pred p; mbarrier.try_wait.parity.acquire.cluster.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p;}"
                     : "=r"(done) : "r"(in_shared(barrier)), "r"(parity) : "memory");
    }
}
__device__ inline void linger(int cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) {}
}
