// Calls before main and after it, and what a reset leaves behind.
// alone: its global objects make calls before and after main
#include "show.cuh"

__device__ int variable = 5;
__global__ void store(int *out, int value) { *out = value; }

struct Late {
    const char *name;
    int *device = nullptr;
    ~Late() {
        puts(name);
        SHOW(cudaFree(device));
        SHOW(cudaDeviceSynchronize());
    }
} allocated_in_main{"a global that main filled"};

struct Early : Late {
    Early() : Late{"a global that filled itself"} {
        SHOW(cudaMalloc(&device, 4));
        SHOW(LAUNCH(store<<<1, 1>>>(device, 3)));
        VALUE(fetch(device));
        SHOW(cudaFree(device));
        device = nullptr;
    }
} early;

int main() {
    int *device, *pinned, number = 9;
    size_t size;
    unsigned flags;
    cudaPointerAttributes attributes;
    SHOW(cudaDeviceReset());
    cudaMalloc(&device, 4), cudaMallocHost(&pinned, 4), cudaMemcpyToSymbol(variable, &number, 4);
    cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20), cudaSetDeviceFlags(cudaDeviceScheduleYield);
    cudaSetDevice(99);
    SHOW(cudaDeviceReset());
    SHOW(cudaPointerGetAttributes(&attributes, device));
    VALUE(attributes.type);
    SHOW(cudaFree(device));
    SHOW(cudaFreeHost(pinned));
    cudaMemcpyFromSymbol(&number, variable, 4), VALUE(number);
    cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize), VALUE(size);
    cudaGetDeviceFlags(&flags), VALUE(flags);
    static Late local{"a static of main"};
    cudaMalloc(&local.device, 4), cudaMalloc(&allocated_in_main.device, 4);
    atexit([] { SHOW(cudaDeviceSynchronize()); });
    return 0;
}
