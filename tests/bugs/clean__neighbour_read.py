"""A last barrier keeps each block until its neighbour has read its shared memory."""

import numpy as np
import pycuda.autoinit  # noqa: F401
import pycuda.driver as cuda
from pycuda.compiler import SourceModule

SOURCE = """
#include <cooperative_groups.h>
extern "C" __global__ void __cluster_dims__(2, 1, 1) swap(int *out, const int *in) {
    __shared__ int mine[128];
    auto cluster = cooperative_groups::this_cluster();
    int t = threadIdx.x, start = blockIdx.x * 128;
    mine[t] = in[start + t];
    cluster.sync();
    out[start + t] = cluster.map_shared_rank(mine, 1 - cluster.block_rank())[t];
    cluster.sync();  // both have read
}
"""

values, out = np.arange(256, dtype=np.int32), np.zeros(256, np.int32)
kernel = SourceModule(SOURCE, no_extern_c=True).get_function("swap")
kernel(cuda.Out(out), cuda.In(values), block=(128, 1, 1), grid=(2, 1))
assert (out == np.roll(values, 128)).all()
