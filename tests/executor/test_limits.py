"""Limits at the limit and one past it. tests/cudart/programs/ has those that a GPU was asked about."""

import numpy as np
import pycuda.driver as cuda
import pytest
from pycuda.compiler import SourceModule
from support.bare import HEADER, compiled

from fakecuda import _runtime

# ptxas gives it a frame of 24 bytes.
RECURSION = """__device__ __noinline__ unsigned descend(unsigned state, int depth) {
    return depth ? descend(state * 3 + 1, depth - 1) * state + depth : state;
}
__global__ void k(unsigned *out, int depth) { out[threadIdx.x] = descend(threadIdx.x, depth); }"""


@pytest.mark.parametrize("limit", [1024, 4096])
@pytest.mark.parametrize("as_ptx", [False, True])
def test_recursion_ends_with_the_stack(fresh_context, as_ptx, limit):
    cuda.Context.set_limit(cuda.limit.STACK_SIZE, limit)
    module = cuda.module_from_buffer(compiled(RECURSION).encode()) if as_ptx else SourceModule(RECURSION)
    kernel, out, frames = module.get_function("k"), np.zeros(64, np.uint32), limit // 24
    kernel(cuda.Out(out), np.int32(frames - 1), block=(64, 1, 1))
    assert out.all()
    with pytest.raises(cuda.LogicError, match="illegal memory access"):
        kernel(cuda.Out(out), np.int32(frames), block=(64, 1, 1))


def test_parameters_have_at_most_32764_bytes(fresh_context):
    def load(size):
        text = f"{HEADER.replace('8.0', '8.1')}.visible .entry k(.param .b8 bytes[{size}]) {{ ret; }}"
        return cuda.module_from_buffer(text.encode()).get_function("k")

    load(32764)(np.zeros(1, [("bytes", np.uint8, 32764)])[0], block=(1, 1, 1))
    with pytest.raises(cuda.Error):
        load(32765)


def test_local_memory_must_fit_for_every_thread_of_the_device(fresh_context, configure):
    source = "__global__ void k(int *x) { volatile char bytes[8192]; bytes[*x] = 7; *x = bytes[*x]; }"
    device, x = cuda.Device(0), np.zeros(1, np.int32)
    needed = 8192 * device.multiprocessor_count * device.max_threads_per_multiprocessor
    configure(memory=needed)
    SourceModule(source).get_function("k")(cuda.InOut(x), block=(1, 1, 1))
    assert x[0] == 7
    configure(memory=needed - 1)
    with pytest.raises(cuda.MemoryError):
        SourceModule(source).get_function("k")(cuda.InOut(x), block=(1, 1, 1))


@pytest.mark.parametrize(("printed", "first_kept"), [(8192, 0), (8193, 1)])
def test_a_full_printf_buffer_loses_its_oldest_line(fresh_context, capsys, printed, first_kept):
    cuda.Context.set_limit(cuda.limit.PRINTF_FIFO_SIZE, 8192 * 64)
    source = r'__global__ void k(int n) { for (int i = 0; i < n; i++) printf("%63d\n", i); }'
    SourceModule(source).get_function("k")(np.int32(printed), block=(1, 1, 1))
    cuda.Context.synchronize()
    kept = list(map(int, capsys.readouterr().out.split()))
    assert kept == list(range(first_kept, printed))


def test_the_longest_grid_of_each_axis_is_accepted(small_kernels):
    kernel = small_kernels.module.get_function("count")._runtime
    _runtime.KernelLaunch(kernel, (2**31 - 1, 65535, 65535), (1024, 1, 1), b"")
    for grid in (2**31, 1, 1), (1, 65536, 1), (1, 1, 65536):
        with pytest.raises(_runtime.CudaError, match="invalid argument"):
            _runtime.KernelLaunch(kernel, grid, (1, 1, 1), b"")
