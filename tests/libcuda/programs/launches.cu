// nvcc: -lcuda
// environment: FAKECUDA_DEVICE=h100
// Launches, occupancy, streams, events and callbacks; last, what still works after a kernel's fault.
#include "show.cuh"

CUresult launch_packed(CUfunction function, void *buffer, size_t size, void **also = nullptr) {
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, 0, also, extra);
}

void call_back(void *) {
    CUdeviceptr pointer;
    CUcontext context;
    int number;
    ROW("in a host function", CODE(cuMemAlloc(&pointer, 4)); CODE(cuCtxGetCurrent(&context)); CODE(cuDeviceGetCount(&number)); CODE(cuStreamQuery(0)));
}

int main() {
    CUcontext context = start(), other, owner;
    CUfunction store = function_named("store"), nothing = function_named("nothing");
    CUdeviceptr pointer;
    CUstream stream, foreign;
    CUevent first, second;
    int value = 3, grid, block;
    size_t size;
    cuMemAlloc(&pointer, 4);
    void *arguments[] = {&pointer, &value}, *end[] = {CU_LAUNCH_PARAM_END};
    struct { CUdeviceptr to; int value, beyond; } packed = {pointer, 4};
    SHOW(cuLaunchKernel(nullptr, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr));
    SHOW(cuLaunchKernel(nothing, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, nullptr));
    SHOW(cuLaunchKernel(nothing, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, end));
    SHOW(cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, end));
    SHOW(cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, CU_STREAM_PER_THREAD, arguments, end));
    VALUE(fetch(pointer));
    SHOW(launch_packed(store, &packed, 12, arguments));
    SHOW(launch_packed(store, &packed, 8));
    SHOW(launch_packed(store, &packed, 0));
    SHOW(launch_packed(store, &packed, 16));
    SHOW(launch_packed(nothing, &packed, 0));
    SHOW(launch_packed(nothing, &packed, 4));
    SHOW(launch_packed(store, &packed, 12));
    VALUE(fetch(pointer));
    SHOW(cuLaunchCooperativeKernel(store, 2, 1, 1, 32, 1, 1, 0, 0, arguments));
    SHOW(cuLaunchCooperativeKernel(store, 99999, 1, 1, 32, 1, 1, 0, 0, arguments));
    CUlaunchAttribute attribute = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
    attribute.value.cooperative = 1;
    CUlaunchConfig config = {99999, 1, 1, 32, 1, 1, 0, 0, &attribute, 1};
    SHOW(cuLaunchKernelEx(nullptr, store, arguments, nullptr));
    SHOW(cuLaunchKernelEx(&config, store, arguments, nullptr));
    config.gridDimX = 2, value = 5;
    SHOW(cuLaunchKernelEx(&config, store, arguments, nullptr));
    VALUE(fetch(pointer));
    attribute.id = (CUlaunchAttributeID)99;
    SHOW(cuLaunchKernelEx(&config, store, arguments, nullptr));

    ROW("blocks", for (int n : {-1, 0, 32, 100, 1024, 1025}) { value = -7; CODE(cuOccupancyMaxActiveBlocksPerMultiprocessor(&value, store, n, 0)); CODE(value); });
    SHOW(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&value, store, 32, 0, 2));
    for (size_t shared : {0, 20000, 60000})
        ROW("best", for (int limit : {-1, 0, 20, 100, 800, 5000}) { grid = block = 0; CODE(cuOccupancyMaxPotentialBlockSize(&grid, &block, store, nullptr, shared, limit)); printf("/%d/%d", grid, block); });
    SHOW(cuOccupancyMaxPotentialBlockSize(&grid, &block, store, [](int threads) -> size_t { return 200 * threads; }, 0, 0));
    VALUE(10000 * grid + block);
    SHOW(cuOccupancyMaxPotentialBlockSize(nullptr, &block, store, nullptr, 0, 0));
    SHOW(cuOccupancyAvailableDynamicSMemPerBlock(&size, store, 8, 128));
    VALUE(size);

    SHOW(cuStreamCreate(&stream, 2));
    SHOW(cuStreamCreateWithPriority(&stream, 1, -99));
    SHOW(cuStreamGetPriority(stream, &value));
    VALUE(value);
    SHOW(cuStreamGetCtx(0, &owner));
    VALUE(owner == context);
    CUgreenCtx green = (CUgreenCtx)1;
    SHOW(cuStreamGetCtx_v2(stream, &owner, &green));
    VALUE(!green);
    SHOW(cuStreamGetCtx_v2(stream, nullptr, nullptr));
    ROW("destroy", for (size_t n : {0, 1, 2}) CODE(cuStreamDestroy((CUstream)n)));
    CUstreamAttrValue setting = {};
    SHOW(cuStreamGetAttribute(stream, CU_LAUNCH_ATTRIBUTE_PRIORITY, &setting));
    VALUE(setting.priority);
    SHOW(cuStreamSetAttribute(stream, CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &setting));
    SHOW(cuLaunchHostFunc(stream, nullptr, nullptr));
    CUresult status = cuLaunchHostFunc(stream, call_back, nullptr);
    cuStreamSynchronize(stream);
    SHOW(status);
    auto callback = [](CUstream given, CUresult status, void *expected) { printf("callback %d %d\n", given == expected, status); };
    SHOW(cuStreamAddCallback(stream, callback, stream, 1));
    cuStreamAddCallback(stream, callback, stream, 0);
    SHOW(cuStreamSynchronize(stream));
    float time;
    SHOW(cuEventCreate(&first, 4));
    cuEventCreate(&first, 0), cuEventCreate(&second, 0);
    SHOW(cuEventQuery(first));
    SHOW(cuEventElapsedTime(&time, first, second));
    SHOW(cuEventRecord(nullptr, 0));
    SHOW(cuEventRecordWithFlags(first, 0, 1));
    SHOW(cuStreamWaitEvent(stream, nullptr, 0));
    SHOW(cuStreamWaitEvent(stream, first, 2));
    SHOW(cuEventDestroy(nullptr));
    cuEventRecord(first, 0), cuEventRecord(second, stream), cuCtxSynchronize();
    SHOW(cuEventElapsedTime(&time, first, second));
    SHOW(OLD("cuEventElapsedTime", float *, CUevent, CUevent)(&time, first, second));

    cuCtxCreate(&other, nullptr, 0, 0);
    cuStreamCreate(&foreign, 0);
    SHOW(cuLaunchKernel(nothing, 1, 1, 1, 1, 1, 1, 0, 0, nullptr, nullptr));
    SHOW(cuLaunchKernel(nothing, 1, 1, 1, 1, 1, 1, 0, foreign, nullptr, nullptr));
    SHOW(cuLaunchKernel(nothing, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr));
    SHOW(cuEventRecord(first, foreign));
    SHOW(cuStreamWaitEvent(foreign, first, 0));
    SHOW(cuMemsetD32(pointer, 8, 1));
    VALUE(fetch(pointer));
    SHOW(cuCtxDestroy(other));

    CUdeviceptr nowhere = 64;
    arguments[0] = &nowhere;
    cuLaunchKernel(store, 1, 1, 1, 1, 1, 1, 0, 0, arguments, nullptr);
    SHOW(cuCtxSynchronize());
    SHOW(cuCtxGetDevice(&value));
    SHOW(cuCtxPushCurrent(context));
    SHOW(cuCtxPopCurrent(&owner));
    SHOW(cuFuncGetAttribute(&value, CU_FUNC_ATTRIBUTE_NUM_REGS, store));
    SHOW(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, pointer));
    SHOW(cuMemFree(pointer));
    SHOW(cuEventDestroy(first));
    SHOW(cuStreamDestroy(stream));
    SHOW(cuDevicePrimaryCtxRetain(&owner, 0));
    SHOW(cuDevicePrimaryCtxReset(0));
    SHOW(cuDevicePrimaryCtxRetain(&owner, 0));
    return 0;
}
