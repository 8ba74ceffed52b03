import os

import numpy as np
import pytest
from support.checking import assert_found, ints, kernel, zeros

import fakecuda
from fakecuda import driver as cuda
from fakecuda.tools import PageLockedMemoryPool

pytestmark = pytest.mark.usefixtures("fresh_context")

ONE_WARP = {"block": (32, 1, 1)}
FILL = "__global__ void k(int *out) { out[threadIdx.x] = 7; }"


@pytest.mark.parametrize("waits", [False, True])
@pytest.mark.parametrize("count", [1, 1000, 1 << 20])
def test_the_target_of_a_copy(count, waits):
    with fakecuda.check() as findings:
        host, data, stream = cuda.pagelocked_zeros(count, np.int32), cuda.to_device(ints(count) + 1), cuda.Stream()
        cuda.memcpy_dtoh_async(host, data, stream)
        if waits:
            stream.synchronize()
        last = host[-1]  # BUG
        stream.synchronize()
    assert (last, host[-1]) == (count * waits, count)
    if waits:
        assert not findings
    else:
        assert_found("stream-race", findings)
        assert "wait" in findings[0].help


@pytest.mark.parametrize(("index", "races"), [(0, True), (32, False)])
def test_the_output_of_a_kernel(index, races):
    fill = kernel(FILL)
    with fakecuda.check() as findings:
        managed = cuda.managed_zeros(64, np.int32, mem_flags=1)
        fill(managed, **ONE_WARP)
        assert managed[index] == 0
    assert [finding.kind for finding in findings] == ["stream-race"] * races


def test_the_rest_of_a_buffer_is_the_hosts_even_in_a_system_call(tmp_path):
    with fakecuda.check() as findings, open(tmp_path / "out", "wb") as file:
        host, data, stream = cuda.pagelocked_zeros(6000, np.int32), cuda.to_device(ints(3000)), cuda.Stream()
        cuda.memcpy_dtoh_async(host[:3000], data, stream)
        assert os.write(file.fileno(), host[3000:]) == 12000
        stream.synchronize()
        assert os.write(file.fileno(), host) == 24000
    assert not findings


def test_the_host_may_poll_for_a_result():
    with fakecuda.check() as findings:
        host, data, stream = cuda.pagelocked_zeros(1, np.int32), cuda.to_device(ints(1) + 1), cuda.Stream()
        cuda.memcpy_dtoh_async(host, data, stream)
        while not host[0]:
            stream.is_done()
    assert not findings


@pytest.mark.parametrize("keeps", [False, True])
def test_a_pool_hands_out_a_block_that_a_copy_still_needs(keeps):
    with fakecuda.check() as findings:
        pool, data, stream, kept = PageLockedMemoryPool(), cuda.to_device(zeros()), cuda.Stream(), []
        for batch in range(2):
            staging = pool.allocate((1024,), np.int32)
            staging[:] = batch + 1
            cuda.memcpy_htod_async(data, staging, stream)
            kept += [staging] * keeps
            del staging
        stream.synchronize()
    assert [(finding.kind, "pool" in finding.help) for finding in findings] == [("stream-race", True)] * (not keeps)
