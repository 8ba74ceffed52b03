// An arrival at the mbarrier of a block that has exited.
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
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(in_block(&barrier, 0)));
    linger(2000000);
}

int main() {
    launch(Config(2, 1, 2), kernel, numbers(1), numbers(4));
    SHOW(cudaDeviceSynchronize());
    return 0;
}
