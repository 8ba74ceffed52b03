import numpy as np
import pytest
from pycuda import gpuarray
from pycuda.reduction import ReductionKernel, get_reduction_kernel_and_types
from pycuda.tools import get_or_register_dtype

pytestmark = pytest.mark.usefixtures("fresh_context")


def test_a_wrapper_sees_each_stage():
    grids = []

    def wrapper(launch):
        return lambda grid, *arguments, **keywords: (grids.append(grid), launch(grid, *arguments, **keywords))

    total = ReductionKernel(np.int32, "0", "a + b", arguments="int *in", options=["-std=c++11"])
    assert total(gpuarray.ones(5000, np.int32), kernel_wrapper=wrapper).get() == 5000
    assert grids == [(3, 1), (1, 1)]


@pytest.mark.parametrize("block_size", [16, 64, 256])
def test_a_stage_with_another_block_size(block_size):
    kernel, formats = get_reduction_kernel_and_types(1, "int", block_size, "0", "a + b", "k * x[i]", "int k, int *x")
    x, out = gpuarray.arange(3 * block_size - 1, dtype=np.int32), gpuarray.empty(1, np.int32)
    kernel.prepared_call((1, 1), (block_size, 1, 1), out.gpudata, 2, x.gpudata, 3, x.size, shared_size=4 * block_size)
    assert (formats, out.get()[0]) == (["i", "P"], 2 * x.get().sum())


def test_a_plain_struct_needs_only_a_volatile_assignment(monkeypatch):
    monkeypatch.setattr("fakecuda._compile.compilers.real_nvcc.is_available", lambda: False)
    preamble = """
        struct bounds {
            short low, high;
            __device__ void operator=(const bounds &other) volatile { low = other.low; high = other.high; }
        };
        __device__ bounds between(int low, int high) { return bounds{(short)low, (short)high}; }
        __device__ bounds join(bounds a, bounds b) { return between(min(a.low, b.low), max(a.high, b.high)); }
    """
    dtype = get_or_register_dtype("bounds", np.dtype([("low", "i2"), ("high", "i2")]))
    kernel = ReductionKernel(dtype, "between(999, 0)", "join(a, b)", "between(x[i], x[i])", "int *x", preamble=preamble)
    assert kernel(gpuarray.arange(5, 700, dtype=np.int32)).get().item() == (5, 699)
