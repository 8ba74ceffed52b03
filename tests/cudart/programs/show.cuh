// The programs in this folder print what each call returns. The .txt beside each is what it printed on an H200 with
// CUDA 13.0, built with `nvcc -arch=sm_90` and the flags on its `nvcc:` line.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <thread>

#include <unistd.h>

// Also shows the last error where it differs from the call's own status.
#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
inline void show(const char *call, cudaError_t status) {
    cudaError_t last = cudaGetLastError();
    printf("%s: %s", call, cudaGetErrorName(status));
    if (last != status) printf(", last %s", cudaGetErrorName(last));
    printf("\n");
}

#define LAUNCH(...) ((__VA_ARGS__), cudaPeekAtLastError())
#define VALUE(...) printf("  %s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

inline int fetch(const int *device) {
    int value = -1;
    cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost);
    return value;
}

constexpr auto H2H = cudaMemcpyHostToHost, H2D = cudaMemcpyHostToDevice, D2H = cudaMemcpyDeviceToHost,
               D2D = cudaMemcpyDeviceToDevice, ANY = cudaMemcpyDefault;

// A row of statuses as numbers, for a call that is repeated over a range: ROW("label", for (...) CODE(call))
#define ROW(label, ...) do { printf("%s:", label); __VA_ARGS__; printf("\n"); } while (0)
#define CODE(...) code((__VA_ARGS__))
inline bool code(cudaError_t status) {
    cudaGetLastError();
    printf(" %d", status);
    return status == cudaSuccess;
}
