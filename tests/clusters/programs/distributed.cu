// The special registers, the cluster's barrier, and distributed shared memory.
#include "show.cuh"

__global__ void registers(int *out) {
    auto cluster = cg::this_cluster();
    auto grid = cg::this_grid();
    dim3 a = cluster.block_index(), b = grid.cluster_index(), c = grid.dim_clusters(), d = cluster.thread_index();
    int values[] = {int(cluster.block_rank()), int(cluster.num_blocks()), int(cluster.thread_rank()), int(grid.cluster_rank()),
                    int(a.x), int(a.y), int(a.z), int(b.x), int(b.y), int(b.z), int(c.x), int(c.y), int(c.z), int(d.x), int(d.y), int(d.z)};
    if (threadIdx.x == 1) memcpy(out + 16 * (grid.num_blocks() - 1 - grid.block_rank()), values, sizeof values);
}

__global__ void addresses(int *out) {
    __shared__ int word;
    __shared__ int *sent;
    auto cluster = cg::this_cluster();
    int rank = cluster.block_rank(), next = (rank + 1) % cluster.num_blocks(), asked;
    int *other = cluster.map_shared_rank(&word, next), *same = cluster.map_shared_rank(&word, rank);
    word = 10 + rank;
    cluster.sync();
    *cluster.map_shared_rank(&sent, next) = &word;
    cluster.sync();
    out += 12 * blockIdx.x;
    asm("getctarank.shared::cluster.u32 %0, %1;" : "=r"(asked) : "r"(in_block(&word, next)));
    out[0] = asked, out[1] = cluster.query_shared_rank(other), out[2] = cluster.query_shared_rank(&word);
    out[3] = same == &word, out[4] = __isCtaShared(other), out[5] = __isCtaShared(same), out[6] = __isClusterShared(other);
    out[7] = __isGlobal(other), out[8] = *sent, out[9] = *cluster.map_shared_rank(other, 0);
    out[10] = in_shared(other) == in_block(&word, next);
    asm volatile("ld.shared::cluster.b32 %0, [%1];" : "=r"(out[11]) : "r"(in_shared(&word)) : "memory");
    cluster.sync();
}

// The recording is of atomicMax itself. A GPU loses some of its updates, so fakecuda refuses it: see atomics.cu.
#define atomicMax(place, value) for (auto old = 0ULL, seen = 1ULL; old < (value) && old != seen;) old = atomicCAS(place, seen = old, value)

__global__ void histogram(int *out, int rounds) {
    extern __shared__ int bins[];
    __shared__ float sum;
    __shared__ unsigned long long largest;
    __shared__ int4 quads[1024];
    auto cluster = cg::this_cluster();
    int t = threadIdx.x, size = cluster.num_blocks(), rank = cluster.block_rank();
    bins[t] = 0;
    if (t == 0) sum = 0, largest = 0;
    cluster.sync();
    for (int round = 0; round < rounds; round++) {
        unsigned key = (t + 1) * (blockIdx.x + round + 3) * 2654435761u >> 8;
        atomicAdd(cluster.map_shared_rank(bins, key % size) + key / 16 % blockDim.x, 1);
        atomicAdd(cluster.map_shared_rank(&sum, t % size), 0.5f);
        atomicMax(cluster.map_shared_rank(&largest, key % size), (unsigned long long)key << 20);
    }
    cluster.map_shared_rank(quads, (rank + t) % size)[t] = make_int4(rank, t, 1, 2);
    cluster.sync();
    out[blockIdx.x * blockDim.x + t] = bins[t] + int(sum) + int(largest >> 30) + quads[t].x * quads[t].y;
}

#undef atomicMax

// Warps and whole blocks that have exited are not waited for.
__global__ void split_barrier(int *out) {
    __shared__ int values[2][64];
    auto cluster = cg::this_cluster();
    int t = threadIdx.x, rank = cluster.block_rank(), value = blockIdx.x * 64 + t;
    if (t >= 64 || rank == 3) return;
    for (int step = 0; step < 5; step++) {
        values[step % 2][t] = value;
        cluster.barrier_arrive();
        value *= 3;
        cluster.barrier_wait();
        value += cluster.map_shared_rank(values[step % 2], (rank + 1) % 3)[63 - t];
    }
    cluster.sync();
    out[blockIdx.x * 64 + t] = value;
}

__global__ void whole_grid(int *out) {
    out[blockIdx.x] = blockIdx.x;
    cg::this_grid().sync();
    out[gridDim.x + blockIdx.x] = out[gridDim.x - 1 - blockIdx.x];
}

int main() {
    int *out = numbers(1 << 15);
    launch(Config(dim3(4, 6, 2), dim3(2, 1), dim3(2, 3, 1)), registers, out), print("registers", out, 16 * 48);
    launch(Config(dim3(2, 2, 4), dim3(3, 1), dim3(2, 2, 2)), registers, out), print("registers", out, 16 * 16);
    launch(Config(dim3(3, 2), 2), registers, out), print("with no cluster", out, 16 * 6);
    launch(Config(6, 1, 3), addresses, out), print("addresses", out, 72);
    launch(Config(2, 1), addresses, out), print("with no cluster", out, 24);
    cudaFuncSetAttribute(histogram, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    launch(Config(12, 96, 3, 384), histogram, out, 7), print("histogram", out, 12 * 96);
    launch(Config(32, 1024, 16, 4096), histogram, out, 2), print("histogram", out, 32 * 1024);
    launch(Config(8, 128, 4), split_barrier, out), print("split barrier", out, 8 * 64);
    Config config(24, 1, 4);
    config.add(cudaLaunchAttributeCooperative).cooperative = 1;
    launch(config, whole_grid, out), print("cooperative", out + 24, 24);
    return 0;
}
