// nvcc: -lcuda
// The two APIs share contexts, memory, streams and kernels.
#include "show.cuh"

__global__ void triple(int *x) { *x *= 3; }

void look_up(const char *name, int version, int flags, const char *symbol) {
    void *address = (void *)1;
    auto found = (cudaDriverEntryPointQueryResult)9;
    cudaError_t status = cudaGetDriverEntryPointByVersion(name, &address, version, flags, &found);
    printf("%s %d %d: %d, last %d", name, version, flags, status, cudaGetLastError());
    if (!status) printf(", %d %d %d", found, !address, address == dlsym(RTLD_DEFAULT, symbol));
    printf("\n");
}

int main() {
    int *x, value = 2;
    unsigned flags;
    VALUE(cudaMalloc(&x, 4));
    CUcontext primary = current(), own;
    SHOW(cuDevicePrimaryCtxGetState(0, &flags, &value));
    VALUE(value);
    SHOW(cuMemsetD32((CUdeviceptr)x, 1, 1));
    CUfunction function, of_kernel, store = function_named("store");
    cudaKernel_t kernel;
    void *arguments[] = {&x, &value};
    VALUE(cudaGetFuncBySymbol(&function, (void *)triple));
    VALUE(cudaGetKernel(&kernel, (void *)triple));
    SHOW(cuKernelGetFunction(&of_kernel, kernel));
    VALUE(of_kernel == function);
    SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, cudaStreamPerThread, arguments, nullptr));
    SHOW(cuLaunchKernel((CUfunction)kernel, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr));
    VALUE(fetch((CUdeviceptr)x));
    value = 11;
    VALUE(cudaLaunchKernel((void *)store, 1, 1, arguments, 0, 0));
    VALUE(fetch((CUdeviceptr)x));
    cudaGetLastError();
    SHOW(cuMemFree(1));
    VALUE(cudaGetLastError());
    VALUE(cudaSetDeviceFlags(cudaDeviceScheduleYield));
    cuDevicePrimaryCtxGetState(0, &flags, &value);
    VALUE(flags);
    cuCtxCreate(&own, nullptr, 0, 0);
    triple<<<1, 1>>>(x);
    VALUE(current() == own);
    VALUE(fetch((CUdeviceptr)x));
    VALUE(cudaSetDevice(0));
    VALUE(current() == primary);
    look_up("cuMemAlloc", 12000, 0, "cuMemAlloc_v2");
    look_up("cuMemAlloc", 1000, 0, "cuMemAlloc");
    look_up("cuMemAlloc", 99999, 0, "cuMemAlloc_v2");
    look_up("cuLaunchKernel", 12000, 2, "cuLaunchKernel_ptsz");
    look_up("cuLaunchKernel", 12000, 4, "cuLaunchKernel");
    look_up("cuNothing", 12000, 0, "cuInit");
    VALUE(cudaDeviceReset());
    cuDevicePrimaryCtxGetState(0, &flags, &value);
    VALUE(value);
    SHOW(cuMemAlloc((CUdeviceptr *)&x, 4));
    return 0;
}
