// A load past the end of another block's shared memory.
#include "show.cuh"

__global__ void kernel(int *out, const int *in) {
    __shared__ uint64_t barrier;
    __shared__ __align__(16) int words[4];
    auto cluster = cg::this_cluster();
    words[0] = 7;
    start_barrier(&barrier, 1);
    cluster.sync();
    *out = cluster.map_shared_rank(words, 1 - blockIdx.x)[10000 + *in];
    cluster.sync();
}

int main() {
    launch(Config(2, 1, 2), kernel, numbers(1), numbers(4));
    SHOW(cudaDeviceSynchronize());
    return 0;
}
