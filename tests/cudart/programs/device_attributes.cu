// Every device attribute and limit.
// environment: FAKECUDA_DEVICE=h200
#include "show.cuh"

void set_limit(cudaLimit limit, std::initializer_list<size_t> values) {
    for (size_t value : values) {
        size_t now = 0;
        cudaError_t status = cudaDeviceSetLimit(limit, value);
        cudaDeviceGetLimit(&now, limit);
        printf("limit %d to %zu: %s, now %zu\n", limit, value, cudaGetErrorName(status), now);
    }
    cudaGetLastError();
}

int main() {
    for (int attribute = -1; attribute < 152; ++attribute) {
        int value = -7;
        cudaError_t status = cudaDeviceGetAttribute(&value, (cudaDeviceAttr)attribute, 0);
        bool is_the_machines = false;  // where the card is plugged in
        for (int number : {33, 34, 50, 134, 140}) is_the_machines |= attribute == number;
        printf("attribute %d: %s, %d\n", attribute, cudaGetErrorName(status), is_the_machines ? 0 : value);
    }
    cudaGetLastError();
    size_t size;
    cudaDeviceProp properties;
    cudaGetDeviceProperties(&properties, 0);
    printf("%s, %zu bytes\n", properties.name, properties.totalGlobalMem);
    for (int limit = -1; limit < 12; ++limit) {
        cudaError_t status = cudaDeviceGetLimit(&(size = 7), (cudaLimit)limit);
        printf("limit %d: %s, %zu\n", limit, cudaGetErrorName(status), size);
    }
    for (int limit : {7, 8, 9}) set_limit((cudaLimit)limit, {0});
    set_limit(cudaLimitStackSize, {0, 1, 17, 4096, (512 << 10) - 1024, (512 << 10) - 16, 512 << 10, (512 << 10) + 1, ~0ul, 1024});
    set_limit(cudaLimitPrintfFifoSize, {0, 1 << 30, 1ul << 40, ~0ul, 1 << 20});
    set_limit(cudaLimitMallocHeapSize, {0, 1 << 30, 1ul << 40, ~0ul, 8 << 20});
    set_limit(cudaLimitDevRuntimePendingLaunchCount, {0, 1, 31, 33, 100000, 1ul << 31, 1ul << 40, 2048});
    set_limit(cudaLimitMaxL2FetchGranularity, {0, 1, 32, 33, 128, 129, 64});
    set_limit(cudaLimitPersistingL2CacheSize, {0, 1, 1 << 20, 3932160, 3932161, 10 << 20, 39321600, 39321601, 0});
    for (int bits : {8, 16, 32})
        for (int channels : {1, 2, 3, 4}) {
            cudaChannelFormatDesc texel = {bits, bits * (channels > 1), bits * (channels > 2), bits * (channels > 3)};
            cudaError_t status = cudaDeviceGetTexture1DLinearMaxWidth(&(size = 0), &texel, 0);
            printf("linear texture of %d x %d bits: %s, %zu\n", channels, bits, cudaGetErrorName(status), size);
        }
}
