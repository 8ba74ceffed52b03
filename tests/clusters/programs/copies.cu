// cp.async and bulk copies in the ways that make their queue work hardest.
#include "show.cuh"

// Lanes commit and wait apart, and far more copies are pending than a queue holds.
__global__ void divergent(int *out, const int *in) {
    __shared__ int words[8192];
    int t = threadIdx.x;
    for (int i = t; i < 8192; i += 8) {
        __pipeline_memcpy_async(words + i, in + 8191 - i, 4);
        if ((i / 8 + t) % 3 == 0) __pipeline_commit();
    }
    if (t % 2) __pipeline_commit();
    if (t % 4 == 1) __pipeline_wait_prior(0), out[8192 + t] = words[8184 + t];
    __pipeline_commit(), __pipeline_wait_prior(0);
    __syncthreads();
    for (int i = t; i < 8192; i += 8) out[i] = words[i ^ 1];
}

// The threads that copy have exited when the others wait.
__global__ void producers_exit(int *out, const int *in) {
    __shared__ uint64_t barrier;
    __shared__ int words[32];
    int t = threadIdx.x;
    if (t == 0) start_barrier(&barrier, 32);
    __syncthreads();
    if (t >= 32) return wait_for(&barrier, 0), void(out[t - 32] = words[63 - t]);
    __pipeline_memcpy_async(words + t, in + t, 4);
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(in_shared(&barrier)) : "memory");
}

// One buffer goes out again and again, with only its reads waited for.
__global__ void stores(int *out, int rounds) {
    __shared__ __align__(16) int words[8];
    for (int round = 0; round < rounds; round++) {
        words[threadIdx.x] = round * threadIdx.x;
        asm volatile("fence.proxy.async;" ::: "memory");
        __syncthreads();
        if (threadIdx.x == 0)
            asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%2], 32;"
                         "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%1], [%2], 32;"
                         "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;"
                         ::"l"(out + 8 + 8 * (round + rounds * blockIdx.x)), "l"(out), "r"(in_shared(words)) : "memory");
        __syncthreads();
    }
}

int main() {
    int *in = numbers(8192, 3), *out = numbers(8200);
    divergent<<<1, 8>>>(out, in), print("divergent", out, 8200);
    producers_exit<<<1, 64>>>(out, in), print("producers exit", out, 32);
    out = numbers(8 + 8 * 3 * 700);
    stores<<<3, 8>>>(out, 700), print("stores", out, 8 + 8 * 3 * 700);
    return 0;
}
