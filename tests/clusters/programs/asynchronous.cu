// Remote mbarriers, st.async and red.async, multicast, and bulk copies between blocks.
#include "show.cuh"

__global__ void stores(int *out) {
    __shared__ uint64_t barrier;
    __shared__ __align__(16) int quads[32][4], total, least;
    auto cluster = cg::this_cluster();
    int t = threadIdx.x, rank = cluster.block_rank(), next = (rank + 1) % cluster.num_blocks();
    if (t == 0) total = 0, least = 99, start_barrier(&barrier, 1), expect_bytes(&barrier, 32 * 24);
    cluster.sync();
    unsigned signal = in_block(&barrier, next);
    asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%0], {%1, %2, 7, 8}, [%3];"
                 ::"r"(in_block(quads[31 - t], next)), "r"(blockIdx.x), "r"(t), "r"(signal) : "memory");
    asm volatile("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%0], %1, [%2];"
                 ::"r"(in_block(&total, next)), "r"(t + rank), "r"(signal) : "memory");
    asm volatile("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.min.s32 [%0], %1, [%2];"
                 ::"r"(in_block(&least, next)), "r"(rank - t), "r"(signal) : "memory");
    wait_for(&barrier, 0);
    out[blockIdx.x * 32 + t] = quads[t][0] * 1000 + quads[t][1] + quads[t][2] * quads[t][3] + total * least;
    cluster.sync();
}

// Each block fetches its share of a tile for all, through two stages that the consumers of all blocks release.
__global__ void pipeline(int *out, const int *in, int tiles) {
    __shared__ uint64_t full[2], empty[2];
    __shared__ __align__(16) int stages[2][256];
    auto cluster = cg::this_cluster();
    int t = threadIdx.x, rank = cluster.block_rank(), size = cluster.num_blocks(), share = 256 / size, sum = 0;
    if (t < 2) start_barrier(full + t, 1), start_barrier(empty + t, 2 * size);
    asm volatile("barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::: "memory");
    for (int tile = 0; t == 64 && tile < tiles + 2; tile++) {
        wait_for(empty + tile % 2, tile / 2 % 2 ^ 1);
        if (tile >= tiles) continue;
        expect_bytes(full + tile % 2, 1024);
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], %2, [%3], %4;"
                     ::"r"(in_shared(stages[tile % 2] + rank * share)), "l"(in + tile * 256 + rank * share), "r"(share * 4),
                       "r"(in_shared(full + tile % 2)), "h"(uint16_t((1 << size) - 1)) : "memory");
    }
    for (int tile = 0; t < 64 && tile < tiles; tile++) {
        wait_for(full + tile % 2, tile / 2 % 2);
        for (int i = t; i < 256; i += 64) sum = sum * 3 + stages[tile % 2][(i + 37 * blockIdx.x) % 256];
        __syncwarp();
        if (t % 32 < size)
            asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(in_block(empty + tile % 2, t % 32)) : "memory");
    }
    if (t < 64) out[blockIdx.x * 64 + t] = sum;
}

// The block that starts a multicast need not be among its targets.
__global__ void to_some(int *out, const int *in, int targets) {
    __shared__ uint64_t barrier;
    __shared__ __align__(16) int words[4];
    auto cluster = cg::this_cluster();
    words[3] = -1;
    start_barrier(&barrier, 1), expect_bytes(&barrier, 16 * (targets >> blockIdx.x & 1));
    asm volatile("fence.proxy.async;" ::: "memory");
    cluster.sync();
    if (blockIdx.x == 1)
        asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 16, [%2], %3;"
                     ::"r"(in_shared(words)), "l"(in), "r"(in_shared(&barrier)), "h"(uint16_t(targets)) : "memory");
    wait_for(&barrier, 0);
    out[blockIdx.x] = words[3];
    cluster.sync();
}

__global__ void between_blocks(int *out) {
    __shared__ uint64_t barrier;
    __shared__ __align__(16) int mine[64], copied[64], sums[64];
    auto cluster = cg::this_cluster();
    int t = threadIdx.x, next = (cluster.block_rank() + 1) % cluster.num_blocks();
    mine[t] = blockIdx.x * 100 + t, sums[t] = 5;
    if (t == 0) start_barrier(&barrier, 1), expect_bytes(&barrier, 512);
    asm volatile("fence.proxy.async;" ::: "memory");
    cluster.sync();
    if (t == 0)
        asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%2], 256, [%3];"
                     "cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.add.s32 [%1], [%2], 256, [%3];"
                     ::"r"(in_block(copied, next)), "r"(in_block(sums, next)), "r"(in_shared(mine)), "r"(in_block(&barrier, next)) : "memory");
    wait_for(&barrier, 0);
    out[blockIdx.x * 64 + t] = copied[63 - t] * 1000 + sums[t];
    cluster.sync();
}

int main() {
    int *out = numbers(4096), *in = numbers(256 * 40, 7);
    launch(Config(6, 32, 3), stores, out), print("stores", out, 6 * 32);
    for (int size : {1, 2, 8}) launch(Config(16, 96, size), pipeline, out, in, 40), print("pipeline", out, 16 * 64);
    launch(Config(4, 1, 4), to_some, out, in, 0b1101), print("to some", out, 4);
    launch(Config(8, 64, 4), between_blocks, out), print("between blocks", out, 8 * 64);
    return 0;
}
