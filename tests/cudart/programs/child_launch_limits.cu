// nvcc: -rdc=true
// Each limit of a launch from a kernel: at the limit, and one past it.
#include "show.cuh"

__global__ void count(int *total) { atomicAdd(total, 1); }
__global__ void parent(int *out, dim3 grid, dim3 block, int shared) {
    count<<<grid, block, shared>>>(out + 1), out[0] = cudaGetLastError();
}
__global__ void tails(int *out, int launches) {
    for (int i = 0; i < launches && !out[0]; ++i)
        count<<<1, 1, 0, cudaStreamTailLaunch>>>(out + 1), out[0] = cudaGetLastError();
}

int *out;
#define CHILD(...)                                                     \
    cudaMemset(out, 0, 8), SHOW(__VA_ARGS__, cudaDeviceSynchronize()); \
    printf("  status %d, count %d\n", fetch(out), fetch(out + 1))

int main() {
    cudaMalloc(&out, 8);
    CHILD(parent<<<1, 1>>>(out, 1, 1024, 0));
    CHILD(parent<<<1, 1>>>(out, 1, 1025, 0));
    CHILD(parent<<<1, 1>>>(out, 1, dim3(1, 1, 64), 0));
    CHILD(parent<<<1, 1>>>(out, 1, dim3(1, 1, 65), 0));
    CHILD(parent<<<1, 1>>>(out, 1, dim3(5, 5, 41), 0));
    CHILD(parent<<<1, 1>>>(out, 0, 1, 0));
    CHILD(parent<<<1, 1>>>(out, dim3(1, 65535), 1, 0));
    CHILD(parent<<<1, 1>>>(out, dim3(1, 65536), 1, 0));
    CHILD(parent<<<1, 1>>>(out, dim3(1, 1, 65535), 1, 0));
    CHILD(parent<<<1, 1>>>(out, dim3(1, 1, 65536), 1, 0));
    CHILD(parent<<<1, 1>>>(out, 2147483648u, 1, 0));
    CHILD(parent<<<1, 1>>>(out, 1, 1, 49152));
    CHILD(parent<<<1, 1>>>(out, 1, 1, 49153));
    CHILD(tails<<<1, 1>>>(out, 2048));
    CHILD(tails<<<1, 1>>>(out, 2049));
    return 0;
}
