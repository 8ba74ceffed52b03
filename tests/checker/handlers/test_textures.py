import numpy as np
import pytest
from support.checking import assert_found, kernel, zeros

import fakecuda
from fakecuda import _runtime as rt
from fakecuda import driver as cuda
from fakecuda._runtime.textures.arrays import Array, ArrayFlags, TexelFormat
from fakecuda._runtime.textures.objects import LinearMemory, Sampler, Surface, Texture

pytestmark = pytest.mark.usefixtures("fresh_context")

FLOAT = TexelFormat(cuda.array_format.FLOAT, 1)
THREADS = {"block": (64, 1, 1)}
FETCH = """__global__ void k(float *out, cudaTextureObject_t in) {
    out[threadIdx.x] = tex1Dfetch<float>(in, (threadIdx.x + 1) % 64) + 1;  // BUG
}"""
WRITE = """__global__ void k(cudaSurfaceObject_t out, int n) {
    surf2Dwrite(1.f * threadIdx.x, out, threadIdx.x % n * 4, 0);  // BUG
}"""
SAMPLE = """__global__ void k(float *out, cudaTextureObject_t in) {
    out[threadIdx.x] = tex2D<float>(in, threadIdx.x, 0) + 1;  // BUG
}"""


def texture(resource):
    return np.uint64(Texture(rt.current_context(), resource, Sampler()).handle)


@pytest.mark.parametrize(
    "kind", ["", "out-of-bounds", "uninitialized-read", "use-after-free", "global-race", "stream-race"]
)
def test_a_texture_over_linear_memory(kind):
    fetch = kernel(FETCH)
    with fakecuda.check() as findings:
        count = 60 if kind == "out-of-bounds" else 64
        data = cuda.mem_alloc(256) if kind == "uninitialized-read" else cuda.to_device(zeros(count))
        handle = texture(LinearMemory(int(data), FLOAT, 256))
        out = data if kind == "global-race" else cuda.mem_alloc(256)
        if kind == "use-after-free":
            data.free()
        if kind == "stream-race":
            cuda.memset_d32_async(data, 0, 64, cuda.Stream(1))
        fetch(out, handle, **THREADS)
    if kind:
        assert_found(kind, findings)
    else:
        assert not findings


@pytest.mark.parametrize(
    ("threads", "width", "kind"), [(64, 64, ""), (32, 64, "uninitialized-read"), (128, 64, "global-race")]
)
def test_an_array_that_a_surface_fills(threads, width, kind):
    write, sample = kernel(WRITE), kernel(SAMPLE)
    with fakecuda.check() as findings:
        array, out = Array(rt.current_context(), FLOAT, (64, 2, 0), ArrayFlags.SURFACE), cuda.mem_alloc(256)
        write(np.uint64(Surface(rt.current_context(), array).handle), np.int32(width), block=(threads, 1, 1))
        sample(out, texture(array), **THREADS)
    if kind:
        assert_found(kind, findings)
    else:
        assert not findings
