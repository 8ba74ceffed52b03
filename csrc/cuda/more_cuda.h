// What libcuda has beside cuda.h.
#pragma once

#include <cuda.h>

// NVIDIA's cudaProfiler.h is in a wheel that only the `nvcc` extra has.
typedef int CUoutput_mode;
CUresult cuProfilerStart(void);
CUresult cuProfilerStop(void);

// cudaGLTypedefs.h lists a function for Windows too.
typedef void *HGPUNV;

// Older versions that have the parameters of the newest, but rules of their own.
CUresult cuDevicePrimaryCtxRelease_v1(CUdevice dev);
CUresult cuDevicePrimaryCtxSetFlags_v1(CUdevice dev, unsigned int flags);

// The types of the functions from before CUDA 3.2, whose addresses had 32 bits.
typedef unsigned int CUdeviceptr_v1;
typedef struct CUDA_MEMCPY2D_v1_st CUDA_MEMCPY2D_v1;
typedef struct CUDA_MEMCPY3D_v1_st CUDA_MEMCPY3D_v1;
typedef struct CUDA_ARRAY_DESCRIPTOR_v1_st CUDA_ARRAY_DESCRIPTOR_v1;
typedef struct CUDA_ARRAY3D_DESCRIPTOR_v1_st CUDA_ARRAY3D_DESCRIPTOR_v1;

static inline CUresult no_context(CUcontext *context) {
    if (context) *context = 0;
    return CUDA_SUCCESS;
}

// Once the runtime has ended, a call has only these two statuses.
static inline CUresult last_words(CUresult status, const char **words, int is_text) {
    static const char *const known[2][2] = {{"CUDA_SUCCESS", "no error"},
                                            {"CUDA_ERROR_DEINITIALIZED", "driver shutting down"}};
    if (!words) return CUDA_ERROR_INVALID_VALUE;
    if (status == CUDA_SUCCESS || status == CUDA_ERROR_DEINITIALIZED) *words = known[status != CUDA_SUCCESS][is_text];
    else *words = "an error from before the runtime ended";
    return CUDA_SUCCESS;
}
