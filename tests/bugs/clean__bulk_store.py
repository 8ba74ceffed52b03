"""A proxy fence and a barrier lie between the stores to a tile and its bulk copy."""

import numpy as np
import pycuda.autoinit  # noqa: F401
import pycuda.driver as cuda
from pycuda.compiler import SourceModule

SOURCE = """
#include <cuda/ptx>
namespace ptx = cuda::ptx;
extern "C" __global__ void twice(int *out, const int *in) {
    __shared__ alignas(16) int tile[128];
    int t = threadIdx.x, start = blockIdx.x * 128;
    tile[t] = 2 * in[start + t];
    ptx::fence_proxy_async(ptx::space_shared);
    __syncthreads();
    if (t == 0) {
        ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, out + start, tile, sizeof tile);
        ptx::cp_async_bulk_commit_group();
        ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
    }
}
"""

values, out = np.arange(256, dtype=np.int32), np.zeros(256, np.int32)
kernel = SourceModule(SOURCE, no_extern_c=True).get_function("twice")
kernel(cuda.Out(out), cuda.In(values), block=(128, 1, 1), grid=(2, 1))
assert (out == 2 * values).all()
