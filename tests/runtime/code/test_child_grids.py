import numpy as np
import pycuda.driver as cuda
import pytest
from pycuda.compiler import DynamicSourceModule, compile

SOURCE = """
__global__ void partition(int *values, int count) {
    if (count < 2) return;
    int low = 0;
    for (int i = 0; i < count; ++i)
        if (values[i] <= values[count - 1]) {
            int moved = values[i];
            values[i] = values[low], values[low++] = moved;
        }
    cudaStream_t left;
    cudaStreamCreateWithFlags(&left, cudaStreamNonBlocking);
    partition<<<1, 1, 0, left>>>(values, low - 1);
    partition<<<1, 1, 0, cudaStreamFireAndForget>>>(values + low, count - low);
    cudaStreamDestroy(left);
}
__global__ void store(int *out) { *out = 1; }
__global__ void launch_bad_child() { store<<<1, 1>>>(nullptr); }
__global__ void forever() { forever<<<1, 1, 0, cudaStreamTailLaunch>>>(); }
"""


@pytest.fixture
def module(fresh_context):
    return DynamicSourceModule(SOURCE)


def test_a_recursive_sort(any_schedule, module):
    values = np.random.default_rng(0).permutation(200).astype(np.int32)
    module.get_function("partition")(cuda.InOut(values), np.int32(values.size), block=(1, 1, 1))
    np.testing.assert_array_equal(values, np.arange(200))


def test_a_childs_fault_is_sticky(module):
    module.get_function("launch_bad_child")(block=(1, 1, 1))
    with pytest.raises(cuda.LogicError, match="illegal memory access"):
        cuda.Context.synchronize()


def test_the_watchdog_ends_an_endless_chain(configure, module):
    configure(timeout=0.2)
    module.get_function("forever")(block=(1, 1, 1))
    with pytest.raises(cuda.Error, match="timed out"):
        cuda.Context.synchronize()


def test_a_thread_learns_that_its_child_needs_too_many_registers(fresh_context):
    module = DynamicSourceModule("""
    __global__ void hungry(volatile float *x) {
        float kept[100];
        for (int i = 0; i < 100; ++i) kept[i] = x[i];
        for (int i = 0; i < 100; ++i) x[i] = kept[99 - i];
    }
    __global__ void parent(int *status, float *x) {
        hungry<<<1, 1024>>>(x);
        *status = cudaGetLastError();
    }""")
    status = np.zeros(1, np.int32)
    module.get_function("parent")(cuda.Out(status), cuda.mem_alloc(400), block=(1, 1, 1))
    assert status == 701  # cudaErrorLaunchOutOfResources


def test_fermi_has_no_launches_from_kernels(fresh_context, configure):
    image = compile(SOURCE, options=["-rdc=true"], arch="sm_75")
    configure(device="sm_20")
    with pytest.raises(cuda.Error, match="no dynamic parallelism"):
        cuda.module_from_buffer(image)
