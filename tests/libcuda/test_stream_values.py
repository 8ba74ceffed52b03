import threading

import numpy as np
import pytest
from support.driver_api import Result, add, ok, streams
from support.runtime_api import download, launch, upload

import fakecuda
from fakecuda import driver as cuda
from fakecuda import libcuda as cu

pytestmark = pytest.mark.usefixtures("fresh_context")

GEQ, EQ, AND, NOR = range(4)


def word(value=0):
    return upload(np.array([value], np.uint64))


def test_a_wait_holds_its_stream_until_a_later_write(any_schedule):
    (producer, consumer), flag, total = streams(), word(), word()
    ok(cu.cuStreamWaitValue32(consumer, flag, 1, GEQ))
    launch("twice", total, stream=consumer)
    assert {cu.cuStreamQuery(consumer)[0] for _ in range(5)} == {Result.CUDA_ERROR_NOT_READY}
    add(total, 3, producer)
    ok(cu.cuStreamWriteValue32(producer, flag, 1, 0))
    ok(cu.cuStreamSynchronize(consumer))
    assert download(total) == [6]


def test_two_streams_take_turns_for_longer_than_a_queue(any_schedule):
    flag, total, turns = word(), word(), 100
    for parity, stream in enumerate(streams()):
        for turn in range(parity, turns, 2):
            ok(cu.cuStreamWaitValue64(stream, flag, turn, EQ))
            add(total, turn, stream)
            ok(cu.cuStreamWriteValue64(stream, flag, turn + 1, 0))
    ok(cu.cuCtxSynchronize())
    assert download(total) == [sum(range(turns))]


@pytest.mark.parametrize(
    ("comparison", "value", "holds", "releases"),
    [(GEQ, 1, 2**64 - 1, 1), (EQ, 1 << 32, 0, 1 << 32), (AND, 6, 9, 4), (NOR, 2**64 - 2, 1, 2)],
)
def test_comparisons(comparison, value, holds, releases):
    (waiter, writer), flag = streams(), word(holds)
    ok(cu.cuStreamWaitValue64(waiter, flag, value, comparison))
    assert {cu.cuStreamQuery(waiter)[0] for _ in range(5)} == {Result.CUDA_ERROR_NOT_READY}
    ok(cu.cuStreamWriteValue64(writer, flag, releases, 0))
    ok(cu.cuStreamSynchronize(waiter))


def test_the_host_may_fill_a_buffer_and_then_release_the_copy_from_another_thread():
    (stream,), total = streams(1), word()
    with fakecuda.check() as findings:
        host = cuda.pagelocked_zeros(2, np.int32)
        ok(cu.cuStreamWaitValue32(stream, host.ctypes.data, 7, EQ))
        ok(cu.cuMemcpyHtoDAsync(total, host[1:], 4, stream))
        threading.Timer(0.4, host.fill, [7]).start()  # after the grace that a deadlock has
        ok(cu.cuStreamSynchronize(stream))
    assert (download(total), list(findings)) == ([7], [])


def test_a_wait_that_nothing_can_satisfy_is_reported(run_script):
    ran = run_script("""
        import pycuda.autoinit, pycuda.driver as cuda, numpy as np
        from fakecuda import libcuda as cu
        flag = cuda.to_device(np.zeros(1, np.int32))
        cu.cuStreamWaitValue32(0, int(flag), 1, 1)
        cuda.Context.synchronize()
    """)
    assert "deadlock" in ran.stderr and "wait for EQ 1" in ran.stderr


def by_write(stream, flag):
    ok(cu.cuStreamWriteValue32(stream, flag, 1, 0))


def by_memset(stream, flag):
    ok(cu.cuMemsetD32Async(flag, 1, 1, stream))


def by_kernel(stream, flag):
    add(flag, 1, stream)


@pytest.mark.parametrize("signal", [by_write, by_memset, by_kernel])
@pytest.mark.parametrize("waits_first", [False, True])
def test_the_checker_takes_a_chain_of_waits_for_an_order(any_schedule, signal, waits_first):
    with fakecuda.check() as findings:
        (first, second, third), early, late, total = streams(3), word(), word(), word()
        steps = [
            lambda: (add(total, 3, first), signal(first, early)),
            lambda: (ok(cu.cuStreamWaitValue32(second, early, 1, GEQ)), signal(second, late)),
            lambda: (ok(cu.cuStreamWaitValue32(third, late, 1, GEQ)), launch("twice", total, stream=third)),
        ]
        for step in reversed(steps) if waits_first else steps:
            step()
        ok(cu.cuStreamSynchronize(third))
        assert download(total) == [6]
        ok(cu.cuCtxSynchronize())
    assert not findings


def test_work_after_the_satisfying_write_still_races(any_schedule):
    with fakecuda.check() as findings:
        (producer, consumer), flag, total = streams(), word(), word()
        by_write(producer, flag)
        add(total, 3, producer)
        ok(cu.cuStreamWriteValue32(producer, flag, 2, 0))
        ok(cu.cuStreamWaitValue32(consumer, flag, 1, GEQ))
        launch("twice", total, stream=consumer)
        ok(cu.cuCtxSynchronize())
    assert [finding.kind for finding in findings] == ["stream-race"]
