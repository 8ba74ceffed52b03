// A matrix product as CUTLASS arranges it: one warpgroup loads tiles, two multiply them, and a tensor copy stores each result.
struct alignas(64) Map { unsigned long long opaque[16]; };
enum { STAGES = 2, ROWS = 128, COLUMNS = 16, DEPTH = 64 };

__device__ unsigned place(const void *shared) { return __cvta_generic_to_shared(shared); }
__device__ unsigned long long descriptor(const void *tile) { return place(tile) >> 4 | 64ull << 32 | 1ull << 62; }
__device__ void arrive(void *barrier) { asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(place(barrier)) : "memory"); }
__device__ void fence_proxy() { asm volatile("fence.proxy.async;" ::: "memory"); }
__device__ void wait_for_store() { asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory"); }
template <int N> __device__ void wait_for_products() { asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(N) : "memory"); }

__device__ void wait(void *barrier, int phase) {
    for (int done = 0; !done;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                     : "=r"(done) : "r"(place(barrier)), "r"(phase & 1) : "memory");
}

__device__ void load(void *tile, const Map &map, int x, int y, void *barrier) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                 ::"r"(place(tile)), "l"(&map), "r"(x), "r"(y), "r"(place(barrier)) : "memory");
}

extern "C" __global__ __launch_bounds__(384, 1) void k(const __grid_constant__ Map a, const __grid_constant__ Map b,
                                                       const __grid_constant__ Map c, int steps) {
    __shared__ alignas(1024) short a_tiles[STAGES][ROWS * DEPTH], b_tiles[STAGES][COLUMNS * DEPTH];
    __shared__ alignas(128) float c_tile[ROWS][COLUMNS];
    __shared__ unsigned long long full[STAGES], empty[STAGES];
    int warpgroup = threadIdx.x / 128, thread = threadIdx.x % 128;
    if (threadIdx.x < STAGES) {
        asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(place(full + threadIdx.x)));
        asm volatile("mbarrier.init.shared.b64 [%0], 2; fence.proxy.async;" ::"r"(place(empty + threadIdx.x)));
    }
    __syncthreads();
    if (warpgroup == 2) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        for (int step = 0; step < steps && thread == 0; step++) {
            int stage = step % STAGES;
            wait(empty + stage, step / STAGES + 1);
            asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(place(full + stage)), "n"((ROWS + COLUMNS) * DEPTH * 2));
            load(a_tiles[stage], a, step * DEPTH, blockIdx.y * ROWS, full + stage);
            load(b_tiles[stage], b, step * DEPTH, blockIdx.x * COLUMNS, full + stage);
        }
        return;
    }
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
    float d[8] = {};
    for (int step = 0; step < steps; step++) {
        int stage = step % STAGES;
        wait(full + stage, step / STAGES);
        asm volatile("wgmma.fence.sync.aligned;");
        for (int k = 0; k < DEPTH; k += 16)
            asm volatile("wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 1, 1, 1, 0, 0;"
                         : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7])
                         : "l"(descriptor(&a_tiles[stage][warpgroup * 64 * DEPTH + k])), "l"(descriptor(&b_tiles[stage][k])));
        asm volatile("wgmma.commit_group.sync.aligned;");
        wait_for_products<1>();
        if (step > 0 && thread == 37) arrive(empty + (step - 1) % STAGES);
    }
    wait_for_products<0>();
    for (int i = 0; i < 8; i++) c_tile[threadIdx.x / 32 * 16 + i / 2 % 2 * 8 + thread % 32 / 4][i / 4 * 8 + thread % 4 * 2 + i % 2] = d[i];
    fence_proxy();
    asm volatile("bar.sync 1, 256;" ::: "memory");
    if (threadIdx.x == 0) {
        asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
                     ::"l"(&c), "r"(blockIdx.x * COLUMNS), "r"(blockIdx.y * ROWS), "r"(place(c_tile)) : "memory");
        wait_for_store();
    }
}
