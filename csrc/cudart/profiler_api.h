// NVIDIA's cuda_profiler_api.h is in a wheel that only the `nvcc` extra has.
#pragma once

#include <driver_types.h>

cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);
