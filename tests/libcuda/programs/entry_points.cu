// nvcc: -lcuda
// What can be asked before cuInit, and the functions that cuGetProcAddress chooses.
#include "show.cuh"

void look_up(const char *name, int version, int flags, const char *symbol) {
    void *address = (void *)1;
    auto found = (CUdriverProcAddressQueryResult)9;
    CUresult status = cuGetProcAddress(name, &address, version, flags, &found);
    const char *what = !address ? "null" : address == (void *)1 ? "untouched" : address == dlsym(RTLD_DEFAULT, symbol) ? symbol : "another";
    printf("%s %d %d: %d %d %s\n", name, version, flags, status, found, what);
}

int main() {
    int number = -1;
    const char *text = "";
    void *address;
    CUcontext context;
    SHOW(cuDriverGetVersion(nullptr));
    SHOW(cuDriverGetVersion(&number));
    SHOW(cuGetErrorName((CUresult)9, &text));
    VALUE(!text);
    text = "";
    SHOW(cuGetErrorString((CUresult)12345, &text));
    VALUE(!text);
    for (int code = 0; code < 1000; ++code)
        if (const char *name; !cuGetErrorName((CUresult)code, &name) && !cuGetErrorString((CUresult)code, &text))
            printf("%d %s: %s\n", code, name, text);
    SHOW(cuDeviceGet(&number, 0));
    SHOW(cuCtxSetCurrent(nullptr));
    SHOW(cuMemFree(0));
    SHOW(cuStreamSynchronize(0));
    SHOW(cuDevicePrimaryCtxRetain(&context, 0));
    for (int version : {1000, 2000, 3020, 13000, 13010, 99999}) look_up("cuMemAlloc", version, 0, version < 3020 ? "cuMemAlloc" : "cuMemAlloc_v2");
    look_up("cuCtxCreate", 11030, 0, "cuCtxCreate_v2");
    look_up("cuCtxCreate", 12040, 0, "cuCtxCreate_v3");
    look_up("cuCtxCreate", 13000, 0, "cuCtxCreate_v4");
    look_up("cuCtxSynchronize", 12090, 0, "cuCtxSynchronize");
    look_up("cuCtxSynchronize", 13000, 0, "cuCtxSynchronize_v2");
    look_up("cuMemcpyHtoD", 6000, 2, "cuMemcpyHtoD_v2");
    look_up("cuMemcpyHtoD", 12000, 1, "cuMemcpyHtoD_v2");
    look_up("cuMemcpyHtoD", 12000, 2, "cuMemcpyHtoD_v2_ptds");
    look_up("cuMemcpyHtoD", 12000, 3, "cuMemcpyHtoD_v2_ptds");
    look_up("cuMemcpyHtoD", 12000, 4, "cuMemcpyHtoD_v2");
    look_up("cuMemPrefetchAsync", 12000, 2, "cuMemPrefetchAsync_ptsz");
    look_up("cuMemPrefetchAsync", 12020, 2, "cuMemPrefetchAsync_v2_ptsz");
    look_up("cuMemFree", 12000, 2, "cuMemFree_v2");
    look_up("cuGraphInstantiate", 13000, 0, "cuGraphInstantiate_v2");
    look_up("cuGraphInstantiateWithFlags", 13000, 0, "cuGraphInstantiateWithFlags");
    look_up("cuGLGetDevices", 13000, 0, "cuGLGetDevices_v2");
    look_up("cuProfilerStart", 13000, 0, "cuProfilerStart");
    look_up("cuLibraryLoadData", 11080, 0, "cuLibraryLoadData");
    look_up("cuMemAlloc_v2", 12000, 0, "cuMemAlloc_v2");
    look_up("", 12000, 0, "cuInit");
    SHOW(cuGetProcAddress("cuNothing", &address, 12000, 0, nullptr));
    auto first = OLD("cuGetProcAddress", const char *, void **, int, cuuint64_t);
    SHOW(first("cuInit", &address, 11030, 0));
    SHOW(first("cuNothing", &address, 11030, 0));
    return 0;
}
