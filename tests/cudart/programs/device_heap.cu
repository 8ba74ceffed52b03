// How many chunks of each size the device heap holds.
#include "show.cuh"

// The chunks are linked through their first words, so that they can be freed again.
__global__ void fill_and_free(int *out, size_t size) {
    void *newest = nullptr;
    *out = 0;
    for (void **chunk; (chunk = (void **)malloc(size)); ++*out) *chunk = newest, newest = chunk;
    while (void *chunk = newest) newest = *(void **)chunk, free(chunk);
}

__global__ void largest(int *out, size_t high) {
    size_t low = 0;
    while (high - low > 1) {
        void *volatile chunk = malloc((low + high) / 2);
        (chunk ? low : high) = (low + high) / 2;
        free(chunk);
    }
    *out = low;
}

int main() {
    int *out;
    size_t heap = 8 << 20;
    cudaMalloc(&out, 8);
    cudaDeviceSetLimit(cudaLimitMallocHeapSize, heap);
    largest<<<1, 1>>>(out, 2 * heap);
    printf("a heap of %zu bytes holds one chunk of %d\n", heap, fetch(out));
    for (size_t size : {1 << 20, 2 << 20, 4 << 20, 500000, 65536, 53000, 40000, 16384, 4096, 2048}) {
        fill_and_free<<<1, 1>>>(out, size);
        printf("  %d of %zu bytes\n", fetch(out), size);
    }
    return 0;
}
