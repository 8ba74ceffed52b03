"""The order and the waits that CUDA promises beyond those of one stream. An H200 showed each of them."""

import numpy as np
import pycuda.driver as cuda
import pytest
from support.runtime_kernels import Kernels, device_ints, mapped_ints, read_ints, script

from fakecuda import _runtime
from fakecuda._runtime.memory.transfers import SYNC_MEMOPS

NON_BLOCKING = 1


@pytest.mark.parametrize(
    ("value", "blocks"),
    [*[(on, True) for on in ("1", "1x", " 1", "01")], *[(off, False) for off in ("", "0", "2", "10", "true", "-1")]],
)
def test_launch_blocking(run_script, value, blocks):
    body = """
        (result, pointer), stream = mapped_ints(2), cuda.Stream()
        kernels.store(pointer, 7, stream=stream)
        cuda.memset_d32_async(int(pointer) + 4, 8, 1, stream)
        print(*result)
    """
    assert run_script(script(body), env={"CUDA_LAUNCH_BLOCKING": value}).stdout == ("7 8\n" if blocks else "0 0\n")


def test_launch_blocking_raises_a_fault_at_its_launch(run_script):
    done = run_script(script("kernels.store(np.uintp(8), 1); print('went on')"), env={"CUDA_LAUNCH_BLOCKING": "1"})
    assert not done.stdout
    assert "cuLaunchKernel failed: an illegal memory access" in done.stderr


def test_launch_blocking_leaves_copies_asynchronous(run_script):
    body = """
        x, (result, _) = device_ints(5), mapped_ints()
        cuda.memcpy_dtoh_async(result, x, cuda.Stream())
        print(*result)
    """
    assert run_script(script(body), env={"CUDA_LAUNCH_BLOCKING": "1"}).stdout == "0\n"


@pytest.mark.parametrize(
    "operation",
    [lambda x, y: cuda.memset_d32(x, 5, 1), lambda x, y: cuda.memcpy_dtod(x, y, 4)],
    ids=["memset", "copy"],
)
@pytest.mark.parametrize(("flags", "seen"), [(0, 0), (SYNC_MEMOPS, 5)])
def test_sync_memops_makes_the_host_wait_for_work_on_the_device(fresh_context, operation, flags, seen):
    x, y, result, other = device_ints(0), device_ints(5), np.empty(1, np.int32), cuda.Stream(NON_BLOCKING)
    _runtime.current_context().flags |= flags
    operation(x, y)
    cuda.memcpy_dtoh_async(result, x, other)
    assert result[0] == seen


class Peer:
    """A context on the second device, with one integer."""

    def __init__(self):
        self.context = cuda.Device(1).make_context()
        self.kernels, self.x = Kernels(), device_ints(0)
        self.streams = {"default": None, "blocking": cuda.Stream(), "non-blocking": cuda.Stream(NON_BLOCKING)}
        cuda.Context.pop()

    def __enter__(self):
        self.context.push()

    def __exit__(self, *exception):
        cuda.Context.pop()


@pytest.fixture
def peer(small_kernels, configure):
    configure(devices=2)
    peer = Peer()
    yield peer
    peer.context.push()
    peer.context.detach()


COPIES = [cuda.memcpy_peer, cuda.memcpy_dtod, cuda.memcpy_peer_async, cuda.memcpy_dtod_async]


@pytest.mark.parametrize("copy", COPIES)
@pytest.mark.parametrize(("stream", "seen"), [("default", 7), ("blocking", 7), ("non-blocking", 0)])
def test_a_copy_from_another_device_follows_the_work_there(peer, copy, stream, seen):
    x = device_ints(1)
    with peer:
        peer.kernels.store(peer.x, 7, stream=peer.streams[stream])
    copy(x, peer.x, 4)
    assert read_ints(x) == [seen]


@pytest.mark.parametrize("copy", COPIES)
def test_work_on_another_device_follows_a_copy_to_it(peer, small_kernels, copy, any_schedule):
    x = device_ints(0)
    small_kernels.store(x, 4)
    copy(peer.x, x, 4)
    with peer:
        peer.kernels.append_digit(peer.x, 2, stream=peer.streams["blocking"])
        assert read_ints(peer.x) == [42]


def test_a_copy_to_the_host_follows_the_work_of_the_device_that_has_the_memory(peer):
    with peer:
        peer.kernels.store(peer.x, 7)
    assert read_ints(peer.x) == [7]


def test_an_asynchronous_copy_reads_pageable_memory_during_the_call(small_kernels):
    (flag, pointer), x, y, values = mapped_ints(), device_ints(0), device_ints(0), np.array([3], np.int32)
    small_kernels.wait_for(pointer, y)
    cuda.memcpy_htod_async(x, values)
    values[0], flag[0] = 4, 1
    assert read_ints(x) == [3]
