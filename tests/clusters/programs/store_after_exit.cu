// A store to a block that has exited.
#include "show.cuh"

__global__ void kernel(int *out, const int *in) {
    __shared__ uint64_t barrier;
    __shared__ __align__(16) int words[4];
    auto cluster = cg::this_cluster();
    words[0] = 7;
    start_barrier(&barrier, 1);
    cluster.sync();
    if (blockIdx.x == 0) return;
    linger(2000000);
    *cluster.map_shared_rank(words, 0) = 1;
    linger(2000000);
}

int main() {
    launch(Config(2, 1, 2), kernel, numbers(1), numbers(4));
    SHOW(cudaDeviceSynchronize());
    return 0;
}
