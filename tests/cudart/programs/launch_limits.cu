// environment: FAKECUDA_DEVICE=h100 FAKECUDA_MEMORY=140G
// Each limit of a launch: at the limit, and one past it.
#include "show.cuh"

struct Largest {
    char bytes[32764 - sizeof(int *) - 4];
    int last;
};

__global__ void count(int *total) { atomicAdd(total, 1); }
__global__ void __launch_bounds__(96) bounded(int *total) { atomicAdd(total, 1); }
__global__ void parameters(int *out, const __grid_constant__ Largest largest) { *out = largest.last; }

__global__ void last_dynamic_byte(int *out, int size) {
    extern __shared__ char dynamic[];
    ((volatile char *)dynamic)[size - 1] = 7;
    *out = ((volatile char *)dynamic)[size - 1];
}

template <int size> __global__ void last_static_byte(int *out, int one) {
    __shared__ volatile char bytes[size];
    bytes[size - one] = 7, *out = bytes[size - one];
}

template <int size> __global__ void last_local_byte(int *out, int one) {
    volatile char bytes[size];
    bytes[size - one] = 7, *out = bytes[size - one];
}

__global__ void __maxnreg__(128) many_registers(int *out, int steps) {
    int values[110];
#pragma unroll
    for (int i = 0; i < 110; i++) values[i] = ((volatile int *)out)[1] + i;
#pragma unroll 1
    for (int step = 0; step < steps; step++)
#pragma unroll
        for (int i = 0; i < 110; i++) values[i] = values[i] * values[(i + 7) % 110] + step;
    int sum = 0;
#pragma unroll
    for (int i = 0; i < 110; i++) sum ^= values[i];
    atomicAdd(out, sum != 12345);
}

__global__ void meet(int *total) {
    if (!threadIdx.x) {
        atomicAdd(total, 1);
        while (*(volatile int *)total < gridDim.x) {}
    }
    __syncthreads();
}

__global__ void last_block_traps() {
    if (blockIdx.x == 2147483646) __trap();
}

int *out;
#define RUN(...) cudaMemset(out, 0, 8), SHOW(LAUNCH(__VA_ARGS__)), VALUE(fetch(out))

void fill_the_device(int threads, int shared) {
    int each;
    void *arguments[] = {&out};
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, meet, threads, shared);
    printf("%d threads and %d shared bytes: %d blocks each\n", threads, shared, each);
    RUN(cudaLaunchCooperativeKernel((void *)meet, 132 * each, threads, arguments, shared));
    RUN(cudaLaunchCooperativeKernel((void *)meet, 132 * each + 1, threads, arguments, shared));
}

int main() {
    cudaMalloc(&out, 8);
    RUN(count<<<1, 1024>>>(out));
    RUN(count<<<1, 1025>>>(out));
    RUN(count<<<1, dim3(1, 1024)>>>(out));
    RUN(count<<<1, dim3(1, 1025)>>>(out));
    RUN(count<<<1, dim3(1, 1, 64)>>>(out));
    RUN(count<<<1, dim3(1, 1, 65)>>>(out));
    RUN(count<<<1, dim3(4, 4, 64)>>>(out));
    RUN(count<<<1, dim3(5, 5, 41)>>>(out));
    RUN(count<<<1, 0>>>(out));
    RUN(count<<<0, 1>>>(out));
    RUN(count<<<dim3(1, 65535), 1>>>(out));
    RUN(count<<<dim3(1, 65536), 1>>>(out));
    RUN(count<<<dim3(1, 1, 65535), 1>>>(out));
    RUN(count<<<dim3(1, 1, 65536), 1>>>(out));
    RUN(count<<<2147483648u, 1>>>(out));
    RUN(bounded<<<1, 96>>>(out));
    RUN(bounded<<<1, 97>>>(out));
    RUN(many_registers<<<1, 512>>>(out, 2));
    RUN(many_registers<<<1, 513>>>(out, 2));

    static Largest largest;
    largest.last = 7;
    RUN(parameters<<<1, 1>>>(out, largest));

    RUN(last_dynamic_byte<<<1, 1, 49152>>>(out, 49152));
    RUN(last_dynamic_byte<<<1, 1, 49153>>>(out, 49153));
    SHOW(cudaFuncSetAttribute(last_dynamic_byte, cudaFuncAttributeMaxDynamicSharedMemorySize, 232449));
    SHOW(cudaFuncSetAttribute(last_dynamic_byte, cudaFuncAttributeMaxDynamicSharedMemorySize, 232448));
    RUN(last_dynamic_byte<<<1, 1, 232448>>>(out, 232448));
    RUN(last_dynamic_byte<<<1, 1, 232449>>>(out, 232449));
    RUN(last_static_byte<49152><<<1, 1>>>(out, 1));
    RUN(last_static_byte<49152><<<1, 1, 1>>>(out, 1));
    RUN(last_static_byte<16384><<<1, 1, 32768>>>(out, 1));
    RUN(last_static_byte<16384><<<1, 1, 32769>>>(out, 1));

    fill_the_device(32, 0);
    fill_the_device(1024, 0);
    fill_the_device(128, 40000);

    RUN(last_local_byte<65536><<<1, 1>>>(out, 1));
    RUN(last_local_byte<400000><<<1, 1>>>(out, 1));
    RUN(last_local_byte<524288><<<1, 1>>>(out, 1));

    SHOW(LAUNCH(last_block_traps<<<2147483647, 1>>>()));
    SHOW(cudaDeviceSynchronize());
    return 0;
}
