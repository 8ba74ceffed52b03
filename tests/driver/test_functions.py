import numpy as np
import pycuda.driver as cuda
import pytest
from support.runtime_kernels import device_ints, explanation, read_ints


@pytest.mark.parametrize("block", [(0, 1, 1), (-1, 1, 1), (1025, 1, 1), (32, 33, 1), (1, 1, 65)])
def test_a_block_that_no_kernel_may_have(small_kernels, block):
    with pytest.raises(cuda.LogicError, match="cuFuncSetBlockShape failed: invalid argument"):
        small_kernels.count(block=block)


def test_launch_bounds(small_kernels):
    x = device_ints(0)
    with pytest.raises(cuda.LogicError, match="invalid argument") as raised:
        small_kernels.bounded(x, block=(65, 1, 1))
    assert "launch bounds allow 64" in explanation(raised.value)
    small_kernels.bounded(x, block=(8, 8, 1))
    assert read_ints(x) == [1]


def test_too_many_bytes_of_arguments(small_kernels):
    with pytest.raises(cuda.LaunchError, match="too many resources requested for launch") as raised:
        small_kernels.store(device_ints(0), np.int64(1))
    assert "takes 12 bytes of arguments, and was given 16" in explanation(raised.value)


def test_a_shape_that_equals_the_last_one_is_still_checked(small_kernels):
    count = small_kernels.module.get_function("count").prepare("")
    count.prepared_call((2, 1), (1, 1, 1))
    with pytest.raises(TypeError):
        count.prepared_call((2.0, 1), (1, 1, 1))


def test_objects_of_other_libraries_are_pointers(small_kernels):
    x = device_ints(0)
    with_interface = type("Foreign", (), {"__cuda_array_interface__": {"data": (int(x), False)}})
    with_gpudata = type("Foreign", (), {"gpudata": x})
    small_kernels.append_digit(with_interface(), 4)
    small_kernels.append_digit(with_gpudata(), 2)
    assert read_ints(x) == [42]


@pytest.mark.parametrize("in_a_stream", [False, True])
def test_a_handler_is_reused_across_calls(small_kernels, any_schedule, in_a_stream):
    number = np.zeros(1, np.int32)
    handler, stream = cuda.InOut(number), cuda.Stream() if in_a_stream else None
    for digit in (4, 2):
        small_kernels.append_digit(handler, digit, stream=stream)
    assert number[0] == 42


def test_time_kernel_waits_and_returns_seconds(small_kernels, any_schedule):
    x = cuda.managed_zeros(1, np.int32, mem_flags=cuda.mem_attach_flags.GLOBAL)
    assert small_kernels.store(x, 3, time_kernel=True) > 0
    assert x[0] == 3


def test_a_missing_argument_is_junk(small_kernels):
    x = device_ints(0)
    small_kernels.store(x)
    assert read_ints(x) == [np.uint32(0xCDCDCDCD).view(np.int32)]
