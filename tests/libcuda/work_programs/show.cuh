// The programs in this folder print what each call of the driver returns. The .txt beside each is what it printed on
// an H200 with CUDA 13.0, built with g++. They are about work in streams and its memory, so they share this start.
#pragma once
#include <cstdio>
#include <cstring>
#include <initializer_list>

#include <cuda.h>
#include <unistd.h>

#define SHOW(...) printf("%s: %d\n", #__VA_ARGS__, (int)(__VA_ARGS__))
#define VALUE(...) printf("  %s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))
#define ROW(label, ...) do { printf("%s:", label); __VA_ARGS__; printf("\n"); } while (0)
#define CODE(...) printf(" %lld", (long long)(__VA_ARGS__))

static const char PTX[] = R"(
.version 7.0
.target sm_75
.address_size 64
.entry add(.param .u64 words, .param .u32 amount) {
    .reg .u64 p; .reg .u32 a, v;
    ld.param.u64 p, [words]; ld.param.u32 a, [amount]; mov.u32 v, %tid.x; mad.wide.u32 p, v, 4, p;
    ld.global.u32 v, [p]; add.u32 v, v, a; st.global.u32 [p], v; ret;
}
.entry sample(.param .u64 out, .param .u64 texture) {
    .reg .u64 p, t; .reg .u32 r, g, b, a; .reg .f32 x;
    ld.param.u64 p, [out]; ld.param.u64 t, [texture]; mov.f32 x, 1.0;
    tex.2d.v4.u32.f32 {r, g, b, a}, [t, {x, x}]; st.global.u32 [p], r; ret;
})";
static CUcontext context;
static CUfunction add, sample;
static CUstream stream, other;
static CUdeviceptr words;

inline void start() {
    CUmodule module;
    setvbuf(stdout, nullptr, _IOLBF, 0);
    cuInit(0), cuDevicePrimaryCtxRetain(&context, 0), cuCtxSetCurrent(context), cuModuleLoadData(&module, PTX);
    cuModuleGetFunction(&add, module, "add"), cuModuleGetFunction(&sample, module, "sample");
    cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), cuStreamCreate(&other, CU_STREAM_NON_BLOCKING);
    cuMemAlloc(&words, 4096), cuMemsetD8(words, 0, 4096), cuCtxSynchronize();
}

inline CUresult launch(CUfunction kernel, CUdeviceptr first, unsigned long long second, CUstream in = 0, int threads = 1) {
    void *arguments[] = {&first, &second};
    return cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, 0, in, arguments, nullptr);
}

inline unsigned fetch(CUdeviceptr address) {
    unsigned value = 0xDEAD;
    cuCtxSynchronize(), cuMemcpyDtoH(&value, address, sizeof value);
    return value;
}
