import numpy as np
import pytest
from support.checking import assert_found, kernel

import fakecuda
from fakecuda import driver as cuda
from fakecuda import gpuarray
from fakecuda.tools import DeviceMemoryPool

pytestmark = pytest.mark.usefixtures("fresh_context")

FILL = "__global__ void k(int *out) { out[threadIdx.x] = threadIdx.x;  /* BUG */ }"
ADD = "__global__ void k(int *out) { out[threadIdx.x] += 1;  /* BUG */ }"


def test_bounds_are_those_of_the_request():
    with fakecuda.check() as findings:
        kernel(FILL)(DeviceMemoryPool().allocate(1024), block=(257, 1, 1))
    assert_found("out-of-bounds", findings)
    assert "past the end of a 1024-byte" in findings[0].message


def test_a_reused_block_is_uninitialised():
    with fakecuda.check() as findings:
        pool = DeviceMemoryPool()
        kernel(FILL)(pool.allocate(256), block=(64, 1, 1))
        kernel(ADD)(pool.allocate(256), block=(64, 1, 1))
    assert_found("uninitialized-read", findings)


def test_a_held_block_is_freed():
    with fakecuda.check() as findings:
        pool = DeviceMemoryPool()
        address = int(pool.allocate(256))
        kernel(FILL)(np.uintp(address), block=(64, 1, 1))
    assert_found("use-after-free", findings)
    assert any("Python freed" in line.note and "int(pool" in line.text for line in findings[0].locations)


def test_queued_work_has_the_allocation_that_it_was_submitted_under():
    with fakecuda.check() as findings:
        pool, stream = DeviceMemoryPool(), cuda.Stream()
        for threads in (264, 256, 260):
            block = pool.allocate(4 * threads)
            kernel(FILL)(block, block=(threads, 1, 1), stream=stream)
            kernel(ADD)(block, block=(threads, 1, 1), stream=stream)
            block.free()
        x = gpuarray.to_gpu(np.ones(259, np.int32), allocator=pool.allocate)
        assert ((x + 1) * 2 + x).get().tolist() == [5] * 259
    assert not findings


def test_a_block_that_came_back_is_still_valid_for_a_slower_stream():
    with fakecuda.check() as findings:
        pool, slow, fast = DeviceMemoryPool(), cuda.Stream(), cuda.Stream()
        other = cuda.mem_alloc(256)
        kernel(FILL)(pool.allocate(256), block=(64, 1, 1), stream=slow)
        kernel(FILL)(other, block=(64, 1, 1), stream=fast)
        fast.synchronize()
    assert not findings
