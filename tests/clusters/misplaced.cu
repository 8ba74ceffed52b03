// Asynchronous operations whose operands lie in different blocks. The argument chooses a case.
#include "programs/show.cuh"
#include <cuda.h>

enum Operation { STORE, REDUCE, FROM_GLOBAL, FROM_GLOBAL_TO_CTA, FROM_SHARED, TO_GLOBAL, TENSOR, TEST, INITIALISE, PREFETCH };
const char *const NAMES[] = {"store", "reduce", "from_global", "from_global_to_cta", "from_shared", "to_global", "tensor",
                             "test", "initialise", "prefetch"};

// Block 0 starts it. Each block then shows whether its mbarrier has counted the bytes, and its first word.
__global__ void kernel(int *out, int *in, const __grid_constant__ CUtensorMap map, int operation, int to, int on, int from) {
    __shared__ uint64_t barrier;
    __shared__ __align__(128) int words[4], mine[4];
    auto cluster = cg::this_cluster();
    int done = 0;
    words[0] = 0, mine[0] = 50 + blockIdx.x;
    start_barrier(&barrier, 1), expect_bytes(&barrier, operation <= REDUCE ? 4 : 16);
    asm volatile("fence.proxy.async;" ::: "memory");
    cluster.sync();
    unsigned target = in_block(words, to), signal = in_block(&barrier, on), source = in_block(mine, from);
    switch (blockIdx.x ? -1 : operation) {
    case STORE:
        asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], 7, [%1];" ::"r"(target), "r"(signal) : "memory");
        break;
    case REDUCE:
        asm volatile("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%0], 7, [%1];"
                     ::"r"(target), "r"(signal) : "memory");
        break;
    case FROM_GLOBAL:
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 16, [%2];"
                     ::"r"(target), "l"(in + 4), "r"(signal) : "memory");
        break;
    case FROM_GLOBAL_TO_CTA:
        asm volatile("cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [%0], [%1], 16, [%2];"
                     ::"r"(target), "l"(in + 4), "r"(signal) : "memory");
        break;
    case FROM_SHARED:
        asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 16, [%2];"
                     ::"r"(target), "r"(source), "r"(signal) : "memory");
        break;
    case TO_GLOBAL:
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 16; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
                     ::"l"(out + 8), "r"(source) : "memory");
        break;
    case TENSOR:
        asm volatile("cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {4}], [%2];"
                     ::"r"(target), "l"(&map), "r"(signal) : "memory");
        break;
    case TEST:
        asm volatile("{.reg .pred p; mbarrier.test_wait.parity.b64 p, [%1], 1; selp.b32 %0, 1, 0, p;}"
                     : "=r"(out[8]) : "l"(cluster.map_shared_rank(&barrier, on)) : "memory");
        break;
    case INITIALISE:
        asm volatile("mbarrier.init.b64 [%0], 1;" ::"l"(cluster.map_shared_rank(&barrier, on)) : "memory");
        break;
    case PREFETCH:
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(to ? (char *)4096 : (char *)in + 4 * on), "r"(16 + 4 * from) : "memory");
    }
    cluster.sync();
    for (int tries = 0; !done && tries < 200; tries++)
        asm volatile("{.reg .pred p; nanosleep.u32 1000; mbarrier.test_wait.parity.acquire.cluster.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p;}"
                     : "=r"(done) : "r"(in_shared(&barrier)) : "memory");
    cluster.sync();
    out[blockIdx.x] = done, out[4 + blockIdx.x] = *(volatile int *)words;
}

int main(int, char **arguments) {
    int *out = numbers(12), *in = numbers(16, 2), operation = 0;
    const char *ranks = arguments[2];  // of the target, the mbarrier and the source
    while (strcmp(NAMES[operation], arguments[1])) operation++;
    CUtensorMap map;
    cuuint64_t size = 16, stride = 64;
    cuuint32_t box = 4, step = 1;
    cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 1, in, &size, &stride, &box, &step, {}, {}, {}, {});
    launch(Config(4, 1, 4), kernel, out, in, map, operation, ranks[0] - '0', ranks[1] - '0', ranks[2] - '0');
    printf("%s ", arguments[1]);
    if (cudaError_t status = cudaDeviceSynchronize()) printf("%s: %s\n", ranks, cudaGetErrorName(status));
    else print(ranks, out, 9);
}
