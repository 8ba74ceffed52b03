import gc
import random

import numpy as np
import pycuda.driver as cuda
import pytest
from support.runtime_kernels import device_ints, explanation, read_ints

from fakecuda import _runtime
from fakecuda._runtime.memory.stream_ordered import free_async
from fakecuda._runtime.state import scheduler


def test_a_read_just_past_an_allocation_succeeds(small_kernels):
    x = device_ints(1)
    small_kernels.load(x, np.uintp(int(x) + 4096))
    assert read_ints(x) == [0]


def test_freed_memory_is_reused_with_its_bytes(fresh_context):
    keeps_the_page, first = device_ints(0), device_ints(1, 2, 3)
    first.free()
    assert read_ints(second := cuda.mem_alloc(12), 3) == [1, 2, 3]
    assert int(second) == int(first) != int(keeps_the_page)


def test_a_request_takes_the_smallest_hole_that_it_fits_as_on_an_h200(fresh_context):
    blocks = [cuda.mem_alloc(size) for size in (512, 4096, 512, 1024, 512, 2048, 512)]
    base = int(blocks[0])
    for block in blocks[1::2]:
        block.free()
    again = [cuda.mem_alloc(size) for size in (1024, 2048, 512, 512)]
    assert [int(block) - base for block in again] == [5120, 6656, 512, 1024]


def test_a_freed_page_is_out_of_reach(small_kernels):
    x, large = device_ints(0), cuda.mem_alloc(4 << 20)
    large.free()
    small_kernels.load(x, large)
    with pytest.raises(cuda.LogicError, match="illegal memory access"):
        cuda.Context.synchronize()


def test_allocations_never_overlap_and_all_memory_comes_back(fresh_context):
    gc.collect()
    rng, live, free = random.Random(1), [], cuda.mem_get_info()[0]
    for number in range(1500):
        if live and rng.random() < 0.45:
            allocation, size, value = live.pop(rng.randrange(len(live)))
            assert read_ints(allocation) == read_ints(int(allocation) + 4 * size - 4) == [value]
            allocation.free()
        else:
            size = int(2 ** rng.uniform(0, 19))
            live.append((cuda.mem_alloc(4 * size), size, number))
            cuda.memset_d32(live[-1][0], number, size)
    live.clear()
    assert cuda.mem_get_info()[0] == free


def test_the_memory_setting_limits_device_memory_but_not_managed_memory(fresh_context, configure):
    gc.collect()
    configure(memory=_runtime.device(0).used_memory + (8 << 20))
    held = cuda.mem_alloc(6 << 20)
    with pytest.raises(cuda.MemoryError, match="cuMemAlloc failed: out of memory") as raised:
        cuda.mem_alloc(6 << 20)
    assert f"{2 << 20} of the device's" in explanation(raised.value)
    assert cuda.managed_zeros(64 << 20, np.uint8, mem_flags=cuda.mem_attach_flags.GLOBAL)[-1] == 0

    cycle = [held]
    cycle.append(cycle)
    del held, cycle
    cuda.mem_alloc(6 << 20)


def test_a_large_allocation_costs_only_the_pages_that_are_touched(fresh_context, configure):
    def resident_bytes():
        with open("/proc/self/statm") as numbers:
            return int(numbers.read().split()[1]) * 4096

    configure(device="h100", memory=None)
    before, vast = resident_bytes(), cuda.mem_alloc(60 << 30)
    for gibibyte in range(60):
        cuda.memset_d32(int(vast) + (gibibyte << 30), gibibyte, 1)
    assert read_ints(int(vast) + (59 << 30)) == [59]
    assert resident_bytes() - before < 256 << 20


def test_stream_ordered_free(fresh_context, configure):
    configure(schedule="late")
    context = _runtime.current_context()
    stream, allocation = _runtime.Stream(context), _runtime.allocate(context, 64)
    free_async(stream, allocation.address)
    assert _runtime.find(allocation.address + 63) is allocation
    stream.synchronize()
    assert _runtime.find(allocation.address) is None


def test_a_finaliser_may_run_inside_the_runtime(fresh_context):
    allocation = cuda.mem_alloc(64)
    address = int(allocation)
    with scheduler.lock:
        del allocation
        assert _runtime.find(address) is not None
    cuda.mem_alloc(1 << 21)
    assert _runtime.find(address) is None


@pytest.mark.parametrize("view", [np.s_[:], np.s_[::-1, 1:5], np.s_[1::2, ::-3, 2], np.s_[2, 3, 4:5], np.s_[:0]])
def test_a_span_holds_exactly_the_bytes_of_an_array(view):
    whole, expected = np.zeros((4, 6, 5), np.int16), np.zeros((4, 6, 5), np.int16)
    _runtime.Span.of(whole[view]).view()[...] = 0xFF
    expected[view] = -1
    np.testing.assert_array_equal(whole, expected)


def test_memory_can_be_freed_in_the_middle_of_running_work(fresh_context, any_schedule):
    allocation, context = cuda.mem_alloc(64), _runtime.current_context()
    context.default_stream.submit(_runtime.Computation("finaliser", allocation.free))
    for _ in range(2):
        context.synchronize()
    assert _runtime.find(int(allocation)) is None
