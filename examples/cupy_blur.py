"""CuPy's arrays beside a RawKernel and a kernel of its JIT. Run it with `fakecuda run --check`."""

import cupy
import numpy as np
from cupyx import jit

blur = cupy.RawKernel(
    r"""
extern "C" __global__ void blur(float *out, const float *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = (x[max(i - 1, 0)] + x[i] + x[min(i + 1, n - 1)]) / 3;
}""",
    "blur",
)


@jit.rawkernel()
def subtract(x, amount):  # noqa: ANN001, ANN201
    i = jit.grid(1)
    if i < x.size:
        x[i] -= amount[0]


noise = cupy.random.default_rng(1).standard_normal(1000, dtype=cupy.float32)
smooth = cupy.empty_like(noise)
blur((8,), (128,), (smooth, noise, np.int32(noise.size)))
subtract[8, 128](smooth, smooth.mean(keepdims=True))

expected = np.convolve(np.pad(noise.get(), 1, "edge"), np.full(3, 1 / 3), "valid")
np.testing.assert_allclose(smooth.get(), expected - expected.mean(), atol=1e-5)
print(f"the blur took the deviation from {noise.std():.2f} to {smooth.std():.2f}")
