#include <cstdio>
#include <cuda_fp16.h>
#include <thrust/functional.h>

#include "calls.h"

struct twice : thrust::unary_function<int, int> {
    __device__ result_type operator()(argument_type value) const { return 2 * value; }
};

__device__ double atomicAdd(double *address, double amount) { return (*address += amount) - amount; }

__global__ void vote(double *total) {
    int sum = threadIdx.x;
    for (int step = 16; step; step /= 2) sum += __shfl_xor(sum, step);
    unsigned odd = __ballot(threadIdx.x % 2);
    if (__any(threadIdx.x == 9) && !threadIdx.x) printf("%d %x %g\n", twice()(sum), odd, atomicAdd(total, 1));
}

int main() {
    double *total;
    cudaMalloc(&total, 8), cudaMemset(total, 0, 8), vote<<<1, 32>>>(total), cudaThreadSynchronize();
    return older_calls();
}
