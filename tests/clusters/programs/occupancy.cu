// The occupancy queries for clusters.
// environment: FAKECUDA_DEVICE=h100
#include "show.cuh"

__global__ void plain() {}
__global__ void __cluster_dims__(2, 2, 1) fixed() {}
__global__ void __cluster_dims__() unsized() {}
__global__ void __launch_bounds__(128, 1, 4) bounded() {}

#define ASK(...) ask(#__VA_ARGS__, __VA_ARGS__)
void ask(const char *what, void (*kernel)(), const Config &config) {
    int clusters = -1, size = -1;
    int first = cudaOccupancyMaxActiveClusters(&clusters, kernel, &config);
    int second = cudaOccupancyMaxPotentialClusterSize(&size, kernel, &config);
    printf("%s: active %d %d, size %d %d\n", what, first, first ? -1 : clusters, second, second ? -1 : size);
}

int main() {
    ASK(plain, Config(8, 128));
    ASK(plain, Config(3, 128));
    ASK(plain, Config(0, 128));
    ASK(plain, Config(0, 128, 2));
    ASK(plain, Config(3, 128, 2));
    ASK(plain, Config(8, 0, 2));
    ASK(plain, Config(8, 2048, 2));
    ASK(plain, Config(8, 128, dim3(2, 0, 1)));
    ASK(plain, Config(16, 128, 16));
    ASK(plain, Config(8, 128, 2, 100000));
    ASK(fixed, Config(dim3(8, 2), 128));
    ASK(fixed, Config(dim3(8, 2), 128, dim3(2, 2)));
    ASK(fixed, Config(dim3(8, 2), 128, 2));
    ASK(unsized, Config(8, 128));
    ASK(unsized, Config(8, 128, 2));
    ASK(bounded, Config(8, 128, 2));
    ASK(bounded, Config(8, 128, 8));
    cudaFuncSetAttribute(plain, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
    cudaFuncSetAttribute(plain, cudaFuncAttributeMaxDynamicSharedMemorySize, 200000);
    ASK(plain, Config(16, 1024, 0, 200000));
    ASK(plain, Config(17, 128, 17));
    for (dim3 block : {dim3(1024, 200000), dim3(1024, 0), dim3(640, 0), dim3(256, 0), dim3(128, 0), dim3(32, 0)}) {
        printf("%u threads and %u bytes:", block.x, block.y);
        for (int size = 1, clusters; size <= 16; size++) {
            Config config(size, block.x, size, block.y);
            printf(" %d", cudaOccupancyMaxActiveClusters(&clusters, plain, &config) ? -1 : clusters);
        }
        printf("\n");
    }
    return 0;
}
