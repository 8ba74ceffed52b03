// The programs in this folder print what each call returns. The .txt beside each is what it printed on an H100 or H200
// with CUDA 13.0, built with `nvcc -arch=sm_90` and the flags on its `nvcc:` line.
#pragma once
#include <cuda.h>
#include <cudaTypedefs.h>
#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <string>
#include <thread>

#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
inline void show(const char *call, CUresult status) {
    const char *name = "?";
    cuGetErrorName(status, &name);
    printf("%s: %s\n", call, name);
}

#define VALUE(...) printf("  %s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))
// A row of statuses as numbers, for a call that is repeated over a range: ROW("label", for (...) CODE(call))
#define ROW(label, ...) do { printf("%s:", label); __VA_ARGS__; printf("\n"); } while (0)
#define CODE(...) printf(" %d", (int)(__VA_ARGS__))
// A function by its symbol, which the header may not declare.
#define OLD(symbol, ...) ((CUresult(*)(__VA_ARGS__))dlsym(RTLD_DEFAULT, symbol))

inline CUcontext start() {
    CUcontext primary;
    cuInit(0);
    cuDevicePrimaryCtxRetain(&primary, 0);
    cuCtxSetCurrent(primary);
    return primary;
}

inline CUcontext current() {
    CUcontext context = nullptr;
    cuCtxGetCurrent(&context);
    return context;
}

inline int fetch(CUdeviceptr device) {
    int value = -1;
    cuMemcpyDtoH(&value, device, sizeof value);
    return value;
}

#define PTX_HEAD ".version 8.0\n.target sm_75\n.address_size 64\n"
constexpr char PTX[] = PTX_HEAD R"(
.visible .global .u32 counter = 5;
.visible .const .align 4 .b8 table[12];
.visible .entry store(.param .u64 to, .param .u32 value) {
    .reg .b64 a; .reg .b32 v;
    ld.param.u64 a, [to]; ld.param.u32 v, [value]; st.global.u32 [a], v; ret;
}
.visible .entry nothing() { ret; }
)";

inline CUfunction function_named(const char *name) {
    CUmodule module;
    CUfunction function;
    cuModuleLoadData(&module, PTX);
    cuModuleGetFunction(&function, module, name);
    return function;
}
