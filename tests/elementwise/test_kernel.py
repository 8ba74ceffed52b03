import numpy as np
import pytest
from pycuda import gpuarray
from pycuda.elementwise import ElementwiseKernel, get_fill_kernel, get_linear_combination_kernel

pytestmark = pytest.mark.usefixtures("fresh_context")


def test_one_kernel_serves_the_whole_array_and_a_slice():
    add = ElementwiseKernel("int *x, int k", "x[i] += k")
    x = gpuarray.zeros(100_000, np.int32)
    add(x, 1)
    add(x, 10, slice=slice(None, None, -7))
    expected = np.ones(x.size)
    expected[::-7] += 10
    np.testing.assert_array_equal(x.get(), expected)


def test_braces_and_percent_signs_stay_text():
    x = gpuarray.zeros(4, np.int32)
    ElementwiseKernel("int *x", "{ int name[] = {7}; x[i] = name[0] % (i + 1); }", preamble="// {name} %s $x")(x)
    assert x.get().tolist() == [0, 1, 1, 3]


def test_a_fault_points_at_the_users_statement(run_script):
    done = run_script("""
        import pycuda.autoinit
        from pycuda import gpuarray
        from pycuda.elementwise import ElementwiseKernel
        scatter = ElementwiseKernel(
            "double *target",
            "target[(i + 1) << 40] = 1.0",
        )
        x = gpuarray.zeros(4)
        scatter(x)
        x.get()
    """)
    assert "script.py:7" in done.stderr


def test_built_in_kernels_are_compiled_once():
    assert get_fill_kernel(np.float32) is get_fill_kernel(np.dtype("f4"))


@pytest.mark.filterwarnings("ignore:.*texture")
def test_a_linear_combination_with_a_factor_on_the_device():
    single = np.dtype(np.float32)
    kernel, [texture] = get_linear_combination_kernel(((True, single, single), (False, single, single)), single)
    factor, x, z = gpuarray.empty(1, single).fill(10), gpuarray.arange(3, dtype=single), gpuarray.empty(3, single)
    factor.bind_to_texref_ext(texture)
    kernel.prepared_async_call(z._grid, z._block, None, x.gpudata, 2, x.gpudata, z.gpudata, z.size)
    assert z.get().tolist() == [0, 12, 24]


def test_a_linear_combination():
    single = np.dtype(np.float32)
    kernel, textures = get_linear_combination_kernel(((False, single, single),) * 2, single)
    x, y, z = gpuarray.arange(9, dtype=single), gpuarray.ones(9, single), gpuarray.empty(9, single)
    kernel.prepared_async_call(z._grid, z._block, None, 2, x.gpudata, 3, y.gpudata, z.gpudata, z.size)
    assert (z.get().tolist(), textures) == ([2 * i + 3 for i in range(9)], [])
