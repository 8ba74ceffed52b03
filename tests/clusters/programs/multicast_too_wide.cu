// A multicast to a rank that the cluster does not have.
#include "show.cuh"

__global__ void kernel(int *out, const int *in) {
    __shared__ uint64_t barrier;
    __shared__ __align__(16) int words[4];
    auto cluster = cg::this_cluster();
    words[0] = 7;
    start_barrier(&barrier, 1);
    cluster.sync();
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 16, [%2], %3;"
                 ::"r"(in_shared(words)), "l"(in), "r"(in_shared(&barrier)), "h"(uint16_t(4)) : "memory");
    linger(2000000);
    cluster.sync();
}

int main() {
    launch(Config(2, 1, 2), kernel, numbers(1), numbers(4));
    SHOW(cudaDeviceSynchronize());
    return 0;
}
