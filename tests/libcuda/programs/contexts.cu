// nvcc: -lcuda
// The stack of contexts, and the life of a primary context.
#include "show.cuh"

void show_state() {
    unsigned flags = 99;
    int active = -1;
    cuDevicePrimaryCtxGetState(0, &flags, &active);
    printf("  flags %u, active %d\n", flags, active);
}

int main() {
    CUcontext primary, again, first, second, popped;
    CUdeviceptr pointer;
    unsigned flags;
    int number;
    unsigned long long id, other_id;
    cuInit(0);
    show_state();
    SHOW(cuDevicePrimaryCtxGetState(0, nullptr, &number));
    SHOW(cuDevicePrimaryCtxReset(0));
    SHOW(cuDevicePrimaryCtxRelease(0));
    SHOW(OLD("cuDevicePrimaryCtxRelease", int)(0));
    ROW("flags", for (unsigned n : {3, 8, 16, 128, 256, 4}) CODE(cuDevicePrimaryCtxSetFlags(0, n)));
    show_state();
    SHOW(cuDevicePrimaryCtxRetain(&primary, 77));
    SHOW(cuDevicePrimaryCtxRetain(&primary, 0));
    show_state();
    SHOW(cuDevicePrimaryCtxSetFlags(0, 1));
    SHOW(OLD("cuDevicePrimaryCtxSetFlags", int, unsigned)(0, 2));
    show_state();
    SHOW(cuCtxPushCurrent(primary));
    SHOW(cuCtxGetFlags(&flags));
    VALUE(flags);
    SHOW(cuCtxDestroy(primary));
    cuCtxGetId(primary, &id);
    SHOW(cuDevicePrimaryCtxReset(0));
    show_state();
    VALUE(current() == primary);
    SHOW(cuMemAlloc(&pointer, 4));
    SHOW(cuCtxGetDevice(&number));
    SHOW(cuCtxGetApiVersion(primary, &flags));
    SHOW(cuCtxSynchronize());
    SHOW(cuCtxSetCurrent(primary));
    SHOW(cuDevicePrimaryCtxRetain(&again, 0));
    VALUE(again == primary);
    show_state();
    SHOW(cuMemAlloc(&pointer, 4));
    cuCtxGetId(primary, &other_id);
    VALUE(id == other_id);
    SHOW(cuDevicePrimaryCtxSetFlags(0, 4));
    ROW("releases", for (int n = 0; n < 3; ++n) CODE(cuDevicePrimaryCtxRelease(0)));
    show_state();
    SHOW(cuMemAlloc(&pointer, 4));
    SHOW(cuCtxPopCurrent(&popped));
    VALUE(popped == primary);

    ROW("flags", for (unsigned n : {3, 256}) CODE(cuCtxCreate(&first, nullptr, n, 0)));
    SHOW(cuCtxCreate(&first, nullptr, 0, 77));
    SHOW(cuCtxCreate(nullptr, nullptr, 0, 0));
    CUexecAffinityParam affinity = {CU_EXEC_AFFINITY_TYPE_SM_COUNT, {{8}}};
    CUctxCreateParams parameters = {&affinity, 1, nullptr}, none = {};
    SHOW(cuCtxCreate(&first, &parameters, 0, 0));
    SHOW(cuCtxCreate(&first, &none, 4, 0));
    VALUE(current() == first);
    SHOW(cuCtxGetFlags(&flags));
    VALUE(flags);
    ROW("flags", for (unsigned n : {1, 3, 8, 16, 256, 128}) { CODE(cuCtxSetFlags(n)); cuCtxGetFlags(&flags); CODE(flags); });
    SHOW(cuCtxGetApiVersion(nullptr, &flags));
    VALUE(flags);
    SHOW(cuCtxGetExecAffinity(&affinity, CU_EXEC_AFFINITY_TYPE_SM_COUNT));
    SHOW(OLD("cuCtxCreate_v2", CUcontext *, unsigned, int)(&second, 0, 0));
    SHOW(cuCtxEnablePeerAccess(first, 0));
    SHOW(cuCtxEnablePeerAccess(second, 0));
    SHOW(cuCtxEnablePeerAccess(nullptr, 0));
    SHOW(cuCtxDisablePeerAccess(first));
    SHOW(cuCtxGetDevice_v2(&number, first));
    SHOW(cuCtxSynchronize_v2(first));
    SHOW(cuCtxSynchronize_v2(nullptr));
    SHOW(cuCtxPushCurrent(nullptr));
    SHOW(cuCtxDestroy(nullptr));
    SHOW(cuCtxPushCurrent(second));
    SHOW(cuCtxSetCurrent(nullptr));
    VALUE(current() == second);
    SHOW(cuCtxAttach(&again, 1));
    SHOW(cuCtxAttach(&again, 0));
    SHOW(cuCtxDetach(first));
    SHOW(cuCtxDetach(second));
    VALUE(current() == second);
    SHOW(cuCtxDetach(second));
    VALUE(current() == first);
    SHOW(OLD("cuCtxCreate_v3", CUcontext *, void *, int, unsigned, int)(&second, nullptr, 0, 0, 0));
    SHOW(cuCtxSetCacheConfig((CUfunc_cache)4));
    SHOW(cuCtxSetSharedMemConfig((CUsharedconfig)3));
    SHOW(cuCtxGetSharedMemConfig((CUsharedconfig *)&number));
    VALUE(number);
    SHOW(cuCtxGetStreamPriorityRange(nullptr, &number));
    VALUE(number);
    SHOW(cuCtxSetLimit((CUlimit)99, 1));
    SHOW(cuCtxResetPersistingL2Cache());
    SHOW(OLD("cuProfilerStart", void)());
    SHOW(OLD("cuProfilerStop", void)());
    std::thread([&] { VALUE(!current()); SHOW(cuCtxDestroy(second)); }).join();
    VALUE(current() == second);
    SHOW(cuMemAlloc(&pointer, 4));
    SHOW(cuCtxGetDevice(&number));
    SHOW(cuCtxPopCurrent(&popped));
    SHOW(cuCtxDestroy(first));
    VALUE(!current());

    SHOW(OLD("cuCtxCreate", CUcontext *, unsigned, int)(&first, 0, 0));
    return 0;
}
