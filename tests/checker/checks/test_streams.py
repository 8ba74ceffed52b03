import numpy as np
import pytest
from support.checking import assert_found, kernel, zeros

import fakecuda
from fakecuda import driver as cuda

pytestmark = pytest.mark.usefixtures("fresh_context")

ONE_WARP = {"block": (32, 1, 1)}
NON_BLOCKING = 1


@pytest.fixture
def write(fresh_context):
    return kernel("__global__ void k(int *data, int step) { data[threadIdx.x * step] = 1; /* BUG */ }")


@pytest.fixture
def read(fresh_context):
    return kernel("__global__ void k(int *out, const int *data) { out[threadIdx.x] = data[threadIdx.x]; /* BUG */ }")


def by_event(first, second):
    second.wait_for_event(cuda.Event().record(first))


def through_a_third_stream(first, second):
    by_event(first, third := cuda.Stream())
    by_event(third, second)


def by_polling(first, second):
    while not first.is_done():
        pass


ORDERS = [
    by_event,
    through_a_third_stream,
    by_polling,
    lambda first, second: first.synchronize(),
    lambda first, second: cuda.Event().record(first).synchronize(),
    lambda first, second: cuda.Context.synchronize(),
    lambda first, second: cuda.Event().record(),
]
NO_ORDERS = [
    lambda first, second: None,
    lambda first, second: by_event(second, first),
    lambda first, second: second.synchronize(),
    lambda first, second: second.wait_for_event(cuda.Event()),
]


@pytest.mark.parametrize("schedule", ["late", "eager", "random:3"])
@pytest.mark.parametrize("order", ORDERS + NO_ORDERS)
def test_what_orders_two_streams(order, schedule, write, read, configure):
    configure(schedule=schedule)
    with fakecuda.check() as findings:
        data, out, first, second = cuda.to_device(zeros()), cuda.to_device(zeros()), cuda.Stream(), cuda.Stream()
        write(data, np.int32(1), stream=first, **ONE_WARP)
        order(first, second)
        read(out, data, stream=second, **ONE_WARP)
    assert [finding.kind for finding in findings] == ["stream-race"] * (order in NO_ORDERS)


def test_a_finding_has_both_kernels_and_both_launches(write, read):
    with fakecuda.check() as findings:
        data, out = cuda.to_device(zeros()), cuda.to_device(zeros())
        read(out, data, **ONE_WARP)
        write(data, np.int32(1), stream=cuda.Stream(NON_BLOCKING), **ONE_WARP)
    assert_found("stream-race", findings)
    assert sorted(location.text[:5] for location in findings[0].locations) == ["exter", "exter", "read(", "write"]


@pytest.mark.parametrize(("offset", "races"), [(4, False), (8, True)])
def test_interleaved_bytes(offset, races, write):
    with fakecuda.check() as findings:
        data = cuda.to_device(zeros())
        for start in (0, offset):
            write(np.uintp(int(data) + start), np.int32(2), stream=cuda.Stream(), **ONE_WARP)
    assert bool(findings) == races


@pytest.mark.parametrize(("value", "races"), [(1, False), (2, True)])
def test_two_streams_may_set_a_flag_to_the_same_constant(value, races):
    source = "__global__ void k(int *found, const int *x) { if (x[threadIdx.x] == 0) *found = VALUE; }"
    with fakecuda.check() as findings:
        found, x = cuda.to_device(zeros(1)), cuda.to_device(zeros())
        for stored in (1, value):
            kernel(source.replace("VALUE", str(stored)))(found, x, stream=cuda.Stream(), **ONE_WARP)
    assert bool(findings) == races


def test_atomics_of_two_streams_race_only_with_a_memset():
    count = kernel("__global__ void k(int *total) { atomicAdd(total, 1); /* BUG */ }")
    with fakecuda.check() as findings:
        total = cuda.to_device(zeros(1))
        for _ in range(2):
            count(total, stream=cuda.Stream(), **ONE_WARP)
        with fakecuda.check() as later:
            cuda.memset_d32_async(total, 0, 1, cuda.Stream())
    assert not findings
    assert_found("stream-race", later)


def test_two_downloads_into_one_buffer():
    with fakecuda.check() as findings:
        host, data = cuda.pagelocked_empty(64, np.int32), cuda.to_device(zeros())
        for _ in range(2):
            cuda.memcpy_dtoh_async(host, data, cuda.Stream())  # BUG
    assert_found("stream-race", findings)


def test_a_kernel_may_wait_for_a_flag_from_another_stream():
    consume = kernel("__global__ void k(volatile int *flag, int *data) { while (!*flag); data[1] = data[0]; }")
    produce = kernel("__global__ void k(volatile int *flag, int *data) { data[0] = 5; __threadfence(); *flag = 1; }")
    with fakecuda.check() as findings:
        flag, data = cuda.to_device(zeros(1)), cuda.to_device(zeros(2))
        for function in (produce, consume):
            function(flag, data, block=(1, 1, 1), stream=cuda.Stream())
        assert cuda.from_device(data, 2, np.int32).tolist() == [5, 5]
    assert not findings


@pytest.mark.parametrize(("changed", "races"), [(slice(0, 32), True), (slice(32, 64), False)])
def test_host_changes_what_a_queued_kernel_reads(changed, races, read):
    with fakecuda.check() as findings:
        managed, out = cuda.managed_zeros(64, np.int32, mem_flags=1), cuda.to_device(zeros())
        read(out, managed, **ONE_WARP)
        managed[changed] = 1
    assert [finding.kind for finding in findings] == ["stream-race"] * races


def test_the_device_may_change_what_its_later_work_reads(write):
    with fakecuda.check() as findings:
        host, data, stream = cuda.pagelocked_zeros(64, np.int32), cuda.to_device(zeros()), cuda.Stream()
        write(data, np.int32(1), stream=stream, **ONE_WARP)
        cuda.memcpy_dtoh_async(host, data, stream)
        cuda.memcpy_htod_async(data, host, stream)
        write(np.uintp(host.ctypes.data), np.int32(2), stream=stream, **ONE_WARP)
        cuda.memcpy_htod_async(data, host, stream)
    assert not findings


def test_pageable_memory_may_be_reused_at_once():
    with fakecuda.check() as findings:
        host, data = zeros(), cuda.mem_alloc(4096)
        cuda.memcpy_htod_async(data, host, cuda.Stream())
        host[:] = 1
    assert not findings


@pytest.mark.parametrize("is_default_first", [False, True])
def test_a_destroyed_stream_still_races_with_the_default_one(is_default_first, write, configure):
    configure(schedule="late")
    with fakecuda.check() as findings:
        data = cuda.to_device(zeros())
        if is_default_first:
            write(data, np.int32(1), **ONE_WARP)
        write(data, np.int32(1), **ONE_WARP, stream=cuda.Stream(NON_BLOCKING))
        if not is_default_first:
            write(data, np.int32(1), **ONE_WARP)
    assert [finding.kind for finding in findings] == ["stream-race"]


def test_a_race_among_many_streams_is_counted_once_for_each(write):
    with fakecuda.check() as findings:
        data = cuda.to_device(zeros())
        for stream in [cuda.Stream() for _ in range(50)]:
            write(data, np.int32(1), **ONE_WARP, stream=stream)
    assert [(finding.kind, finding.count) for finding in findings] == [("stream-race", 49)]


@pytest.mark.parametrize(("flags", "waits"), [(NON_BLOCKING, False), (NON_BLOCKING, True), (0, False)])
def test_a_blocking_upload_may_outlast_its_call(flags, waits, read):
    with fakecuda.check() as findings:
        out, data, stream = cuda.mem_alloc(128), cuda.to_device(zeros(1 << 18)), cuda.Stream(flags)
        if waits:
            cuda.Context.synchronize()
        read(out, data, stream=stream, **ONE_WARP)
    assert ["pageable" in finding.help for finding in findings] == [True] * (flags and not waits)


def test_a_kernel_that_has_run_races_with_a_stream_that_is_made_afterwards(write, configure):
    configure(schedule="eager")
    with fakecuda.check() as findings:
        data = cuda.to_device(zeros())
        write(data, np.int32(1), **ONE_WARP)
        write(data, np.int32(1), **ONE_WARP, stream=cuda.Stream(NON_BLOCKING))
    assert_found("stream-race", findings)
