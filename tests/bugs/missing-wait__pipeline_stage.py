"""A stage is read while the copy into it is still in flight."""

import numpy as np
import pycuda.autoinit  # noqa: F401
import pycuda.driver as cuda
from pycuda.compiler import SourceModule

SOURCE = """
#include <cuda_pipeline.h>
extern "C" __global__ void reverse(int *out, const int *in) {
    __shared__ int stage[128];
    int t = threadIdx.x, start = blockIdx.x * 128;
    __pipeline_memcpy_async(stage + t, in + start + t, 4);
    __pipeline_commit();
    __syncthreads();
    out[start + t] = stage[127 - t];  // BUG
}
"""

values, out = np.arange(256, dtype=np.int32), np.zeros(256, np.int32)
kernel = SourceModule(SOURCE, no_extern_c=True).get_function("reverse")
kernel(cuda.Out(out), cuda.In(values), block=(128, 1, 1), grid=(2, 1))
