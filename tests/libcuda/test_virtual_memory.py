import contextlib
import os

import numpy as np
import pytest
from support.checking import kernel
from support.driver_api import Result, add, ok, streams
from support.runtime_api import download, upload

import fakecuda
from fakecuda import libcuda as cu

pytestmark = pytest.mark.usefixtures("fresh_context")

PAGE = 2 << 20
NONE, READ, READ_WRITE = 0, 1, 3


def location(device=0):
    return cu.CUmemLocation(type=1, id=device)


def create(size=PAGE):
    return ok(cu.cuMemCreate(size, cu.CUmemAllocationProp(type=1, location=location()), 0))


def allow(address, size, flags=READ_WRITE, device=0):
    ok(cu.cuMemSetAccess(address, size, [cu.CUmemAccessDesc(location=location(device), flags=flags)], 1))


@pytest.fixture
def mapped():
    """Maps a page for each handle, one after another, and then leaves one unmapped."""
    reservations = []

    def make(*handles):
        base = int(ok(cu.cuMemAddressReserve(size := (len(handles) + 1) * PAGE, 0, 0, 0)))
        reservations.append((base, size))
        for index, handle in enumerate(handles):
            ok(cu.cuMemMap(base + index * PAGE, PAGE, 0, handle, 0))
        for handle in set(handles):
            ok(cu.cuMemRelease(handle))
        allow(base, size - PAGE)
        return base

    yield make
    for reservation in reservations:
        ok(cu.cuMemUnmap(*reservation))
        ok(cu.cuMemAddressFree(*reservation))


def test_kernels_and_copies_span_mappings_and_aliases_with_no_finding(mapped):
    with fakecuda.check() as findings:
        first = create()
        base, count = mapped(first, create(), create(), first), 3 * PAGE // 4
        ok(cu.cuMemcpyHtoD(base, np.arange(count, dtype=np.int32), 4 * count))
        negate = kernel("__global__ void k(int *x) { x[(blockIdx.x * 256 + threadIdx.x) * 96] *= -1; }")
        negate(np.uintp(base), block=(256, 1, 1), grid=(count // 96 // 256, 1))
        result = download(base + PAGE, count)
    expected = np.arange(count)
    expected[::96] *= -1
    assert result == np.roll(expected, -PAGE // 4).tolist()
    assert not findings


def test_a_contiguous_kernel_runs_across_mappings(mapped):
    base, count = mapped(create(), create(), create()) + 4, 3 * PAGE // 4 - 256
    kernel("__global__ void k(int *x) { int i = blockIdx.x * 256 + threadIdx.x; x[i] = i; }")(
        np.uintp(base), block=(256, 1, 1), grid=(count // 256, 1)
    )
    assert download(base, count) == list(range(count))


@pytest.mark.parametrize("checked", [False, True])
@pytest.mark.parametrize(("offset", "flags"), [(PAGE, READ_WRITE), (0, READ), (0, NONE)])
def test_a_kernel_faults_without_access(mapped, offset, flags, checked):
    base = mapped(create())
    allow(base, PAGE, flags)
    with fakecuda.check() if checked else contextlib.nullcontext():
        add(base + offset, 1)
        assert cu.cuCtxSynchronize() == (Result.CUDA_ERROR_ILLEGAL_ADDRESS,)


@pytest.mark.parametrize("use", [lambda base: add(base, 1), lambda base: ok(cu.cuMemsetD8Async(base, 0, 4, 0))])
def test_unmapping_does_not_wait_for_queued_work(mapped, configure, use):
    configure(schedule="late")
    use(base := mapped(create()))
    ok(cu.cuMemUnmap(base, PAGE))
    assert cu.cuCtxSynchronize() == (Result.CUDA_ERROR_ILLEGAL_ADDRESS,)


def test_a_running_kernel_survives_the_loss_of_its_addresses():
    base, handle, (stream, other) = int(ok(cu.cuMemAddressReserve(PAGE, 0, 0, 0))), create(), streams()
    ok(cu.cuMemMap(base, PAGE, 0, handle, 0))
    allow(base, PAGE)
    flag = upload(np.zeros(1, np.int32))
    spin = kernel("__global__ void k(volatile int *flag, volatile int *x) { while (!*flag) *x = 1; *x = 2; }")
    function, arguments = spin._runtime.handle, ((flag, base), (None, None))
    ok(cu.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, None))
    assert {cu.cuStreamQuery(stream)[0] for _ in range(5)} == {Result.CUDA_ERROR_NOT_READY}
    for result in (cu.cuMemUnmap(base, PAGE), cu.cuMemRelease(handle), cu.cuMemAddressFree(base, PAGE)):
        ok(result)
    cu.cuStreamWriteValue32(other, flag, 1, 0)
    assert cu.cuCtxSynchronize()[0] in (Result.CUDA_SUCCESS, Result.CUDA_ERROR_ILLEGAL_ADDRESS)


def test_a_graph_refuses_to_launch_after_its_memory_is_unmapped(mapped):
    base, (stream,) = mapped(create()), streams(1)
    ok(cu.cuStreamBeginCapture(stream, 0))
    ok(cu.cuMemsetD8Async(base, 0, 4, stream))
    executable = ok(cu.cuGraphInstantiateWithFlags(ok(cu.cuStreamEndCapture(stream)), 0))
    ok(cu.cuMemUnmap(base, PAGE))
    assert cu.cuGraphLaunch(executable, stream) == (Result.CUDA_ERROR_INVALID_VALUE,)


def test_a_graph_follows_its_addresses_to_new_memory(mapped):
    base, (stream,) = mapped(create()), streams(1)
    ok(cu.cuStreamBeginCapture(stream, 0))
    ok(cu.cuMemsetD32Async(base, 5, 1, stream))
    executable = ok(cu.cuGraphInstantiateWithFlags(ok(cu.cuStreamEndCapture(stream)), 0))
    ok(cu.cuMemUnmap(base, PAGE))
    ok(cu.cuMemMap(base, PAGE, 0, handle := create(), 0))
    ok(cu.cuMemRelease(handle))
    allow(base, PAGE)
    ok(cu.cuGraphLaunch(executable, stream))
    ok(cu.cuStreamSynchronize(stream))
    assert download(base) == [5]


def test_memory_is_free_once_it_is_both_released_and_unmapped(mapped, configure):
    configure(memory="8G")
    (before, _), files = ok(cu.cuMemGetInfo()), len(os.listdir("/proc/self/fd"))
    base = mapped(*(create() for _ in range(1500)))
    assert before - ok(cu.cuMemGetInfo())[0] == 1500 * PAGE
    assert len(os.listdir("/proc/self/fd")) <= files + 1
    ok(cu.cuMemUnmap(base, 1500 * PAGE))
    assert ok(cu.cuMemGetInfo())[0] == before


@pytest.mark.parametrize(("flags", "status"), [(READ_WRITE, "CUDA_SUCCESS"), (NONE, "CUDA_ERROR_ILLEGAL_ADDRESS")])
def test_another_device_needs_access_of_its_own(mapped, configure, flags, status):
    configure(devices=2)
    allow(base := mapped(create()), PAGE, flags, device=1)
    peer = ok(cu.cuCtxCreate_v2(0, 1))
    add(base, 1)
    assert cu.cuCtxSynchronize()[0].name == status
    fakecuda._runtime.state.clear_faults()
    ok(cu.cuCtxDestroy(peer))
