// Which calls about virtual memory wait for the device, and what a mapping outlives.
// nvcc: -lcuda
#include "show.cuh"

int main() {
    start();
    const size_t P = 2 << 20;
    CUmemAllocationProp prop = {CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemAccessDesc rw = {prop.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory;
    CUdeviceptr base;
    unsigned long long flags = 9;
    cuMemGetAccess(&flags, &prop.location, words);
    VALUE(flags);
#define WHILE_BUSY(call) \
    cuLaunchHostFunc(stream, [](void *) { usleep(200000); }, nullptr), launch(add, words, 1, stream); \
    ROW(#call, CODE(call); CODE(cuStreamQuery(stream))); \
    cuCtxSynchronize()
    launch(add, words, 1, stream), cuCtxSynchronize();
    cuMemAddressReserve(&base, P, 0, 0, 0), cuMemCreate(&memory, P, &prop, 0), cuMemMap(base, P, 0, memory, 0);
    WHILE_BUSY(cuMemSetAccess(base, P, &rw, 1));
    cuMemsetD32(base, 7, 1), launch(add, base, 1), cuCtxSynchronize();
    WHILE_BUSY(cuMemUnmap(base, P));
    cuCtxSetCurrent(nullptr);
    SHOW(cuMemMap(base, P, 0, memory, 0));
    SHOW(cuMemSetAccess(base, P, &rw, 1));
    cuDevicePrimaryCtxReset(0), start();
    SHOW(launch(add, base, 1));
    VALUE(fetch(base));
    SHOW(cuMemRelease(memory));
    SHOW(cuMemUnmap(base, P));
    SHOW(launch(add, base, 1));
    SHOW(cuCtxSynchronize());
    return 0;
}
