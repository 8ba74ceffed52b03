"""Memory and events that two processes share."""

import contextlib
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fakecuda
from fakecuda import cudart, libcuda
from fakecuda import driver as cuda
from fakecuda.compiler import SourceModule

pytestmark = pytest.mark.usefixtures("fresh_context")
SHARED = cuda.event_flags.INTERPROCESS | cuda.event_flags.DISABLE_TIMING
SOURCE = """
__global__ void add(int *to, int amount) { to[threadIdx.x] += amount; }
__global__ void wait_for(volatile int *flag) { while (!flag[0]); flag[1] = flag[0]; }
"""
Status = cudart.cudaError_t


class Peer(subprocess.Popen):
    def __init__(self, **variables):
        command = [sys.executable, str(Path(__file__).with_name("ipc_peer.py"))]
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | variables)

    def send(self, statement, **values):
        pickle.dump((statement, values), self.stdin)
        self.stdin.flush()

    def answer(self):
        return pickle.load(self.stdout)

    def __call__(self, statement, **values):
        self.send(statement, **values)
        return self.answer()


@pytest.fixture(scope="module")
def peer():
    with Peer() as process:
        yield process


def read(pointer, count=4):
    values = np.empty(count, np.int32)
    cuda.memcpy_dtoh(values, pointer)
    return values.tolist()


def upload(*values):
    return cuda.to_device(np.array(values, np.int32))


def add(pointer, amount, stream=None):
    SourceModule(SOURCE).get_function("add")(np.uintp(int(pointer)), np.int32(amount), block=(4, 1, 1), stream=stream)


def share(peer, memory, name="x"):
    assert peer(f"{name} = cuda.IPCMemoryHandle(handle)", handle=cuda.mem_get_ipc_handle(memory)) is None


def share_event(peer):
    event = cuda.Event(SHARED)
    assert peer("event = cuda.Event.from_ipc_handle(handle)", handle=event.ipc_handle()) is None
    return event


def test_each_side_sees_the_others_kernels_and_copies(peer):
    memory = upload(1, 2, 3, 4)
    add(memory, 10)
    share(peer, memory)
    assert peer("result = read(x); add(x, 100); cuda.Context.synchronize()") == [11, 12, 13, 14]
    assert read(memory) == [111, 112, 113, 114]
    cuda.memcpy_htod(memory, np.int32([5, 6, 7, 8]))
    assert peer("result = (gpuarray.GPUArray(4, np.int32, gpudata=x) * 2).get().tolist()") == [10, 12, 14, 16]


def test_a_large_allocation_is_shared_whole_and_a_handle_of_its_middle_gives_its_start(peer):
    size = 1 << 30
    memory = cuda.mem_alloc(size + 16)
    cuda.memcpy_htod(int(memory) + size, np.int32([1, 2, 3, 4]))
    handle = cuda.mem_get_ipc_handle(int(memory) + 4096)
    assert len(handle) == 64
    assert handle == cuda.mem_get_ipc_handle(memory)
    share(peer, memory)
    assert peer(f"result = read(int(x) + {size}), cuda.mem_get_address_range(x)[1]") == ([1, 2, 3, 4], size + 16)
    assert "invalid argument" in peer(f"read(int(x) + {size}, 5)")


def test_neighbours_keep_their_bytes_and_close_apart(peer):
    first, private, second = upload(1, 1, 1, 1), upload(2, 2, 2, 2), upload(3, 3, 3, 3)
    share(peer, first, "x")
    share(peer, second, "y")
    assert peer("result = int(y) - int(x)") == int(second) - int(first)
    assert peer("x.close(); result = read(y); y.close()") == [3] * 4
    assert read(private) == [2] * 4


def test_a_handle_that_is_opened_twice_is_closed_twice(peer):
    memory = upload(1, 2, 3, 4)
    share(peer, memory, "x")
    share(peer, memory, "y")
    assert peer("result = int(x) == int(y); x.close()")
    assert peer("result = read(y); y.close()") == [1, 2, 3, 4]
    assert "invalid argument" in peer("read(y)")
    assert "invalid resource handle" in peer("y.close()")


def test_closed_pages_that_are_used_again_are_private(peer):
    memory = cuda.mem_alloc(4 << 20)
    cuda.memset_d32(memory, 7, 4)
    share(peer, memory)
    assert peer("x.close(); x = cuda.mem_alloc(4 << 20); cuda.memset_d32(x, 9, 4); result = read(x)") == [9] * 4
    assert read(memory) == [7] * 4


def test_the_handle_of_freed_memory_is_stale_even_if_its_address_is_used_again(peer):
    keeper, memory = upload(0), upload(1)
    handle, address = cuda.mem_get_ipc_handle(memory), int(memory)
    memory.free()
    successor = upload(2)
    assert int(successor) == address != int(keeper)
    assert cuda.mem_get_ipc_handle(successor) != handle
    assert "has ended or has freed" in peer("cuda.IPCMemoryHandle(handle)", handle=handle)


def test_bad_handles_are_refused():
    memory, event = upload(1), cuda.Event(SHARED)
    handle = cuda.mem_get_ipc_handle(memory)
    damaged = [handle[:index] + bytes([handle[index] ^ 1]) + handle[index + 1 :] for index in range(64)]
    for bad in (bytearray(64), bytearray(3), event.ipc_handle(), *damaged):
        with pytest.raises(cuda.LogicError, match="invalid argument"):
            cuda.IPCMemoryHandle(bad)
    with pytest.raises(cuda.Error, match="not the IPC handle of an event"):
        cuda.Event.from_ipc_handle(handle)
    with pytest.raises(cuda.LogicError, match=r"(?s)invalid device context.*process that made it"):
        cuda.IPCMemoryHandle(handle)
    with pytest.raises(cuda.LogicError, match="process that made it"):
        cuda.Event.from_ipc_handle(event.ipc_handle())
    with pytest.raises(cuda.LogicError, match="without the interprocess flag"):
        cuda.Event().ipc_handle()


def test_only_plain_device_memory_has_a_handle():
    others = cudart.cudaMallocHost(64), cudart.cudaMallocManaged(64, 1), cudart.cudaMallocAsync(64, 0), (0, 0)
    assert [cudart.cudaIpcGetMemHandle(pointer)[0] for _, pointer in others] == [Status.cudaErrorInvalidValue] * 4
    assert cudart.cudaIpcCloseMemHandle(int(memory := upload(1))) == (Status.cudaErrorInvalidValue,)
    assert read(memory, 1) == [1]


def test_the_runtime_api_opens_what_pycuda_made(peer):
    handle = peer("x = cuda.to_device(np.int32([1, 2, 3, 4])); result = bytes(cuda.mem_get_ipc_handle(x))")
    status, pointer = cudart.cudaIpcOpenMemHandle(cudart.cudaIpcMemHandle_t(reserved=handle), 1)
    assert (status, read(pointer)) == (Status.cudaSuccess, [1, 2, 3, 4])
    assert cudart.cudaFree(pointer) == (Status.cudaErrorInvalidValue,)
    assert cudart.cudaIpcGetMemHandle(pointer)[0] == Status.cudaErrorInvalidValue
    assert cudart.cudaIpcCloseMemHandle(pointer) == (Status.cudaSuccess,)

    handle = peer("event = cuda.Event(6); add(x, 1); result = bytes(event.record().ipc_handle())")
    status, event = cudart.cudaIpcOpenEventHandle(cudart.cudaIpcEventHandle_t(reserved=handle))
    assert (status, *cudart.cudaEventSynchronize(event)) == (Status.cudaSuccess,) * 2
    assert cudart.cudaGetDeviceProperties(0)[1].ipcEventSupported == 1


def test_the_driver_api_shares_both_ways(peer):
    memory, event = upload(1, 2, 3, 4), libcuda.cuEventCreate(SHARED)[1]
    handles = libcuda.cuIpcGetMemHandle(int(memory))[1].reserved, libcuda.cuIpcGetEventHandle(event)[1].reserved
    add(memory, 1)
    libcuda.cuEventRecord(event, 0)
    opening = "x = cuda.IPCMemoryHandle(bytearray(h[0])); cuda.Event.from_ipc_handle(bytearray(h[1])).synchronize()"
    assert peer(f"{opening}; result = read(x)", h=handles) == [2, 3, 4, 5]

    handle = peer("y = cuda.to_device(np.int32([7] * 4)); result = bytes(cuda.mem_get_ipc_handle(y))")
    status, pointer = libcuda.cuIpcOpenMemHandle(libcuda.CUipcMemHandle(reserved=handle), 1)
    assert (status, read(int(pointer))) == (0, [7] * 4)
    assert [libcuda.cuIpcCloseMemHandle(pointer) for _ in range(2)] == [(0,), (1,)]


@pytest.mark.parametrize("schedule", ["late", "eager", "random:1"])
@pytest.mark.parametrize("wait", ["event.synchronize()", "stream.wait_for_event(event)", "while not event.query(): 0"])
def test_an_event_orders_work_though_only_the_other_process_waits(peer, schedule, wait):
    with fakecuda.configure(schedule=schedule):
        memory, stream = upload(0, 0, 0, 0), cuda.Stream()
        share(peer, memory)
        event = share_event(peer)
        for turn in range(1, 6):
            add(memory, 1, stream)
            event.record(stream)
            peer(f"stream = cuda.Stream()\n{wait}")
            peer("cuda.memcpy_dtod_async(int(x) + 4, x, 4, stream); event.record(stream)")
            stream.wait_for_event(event)
            assert read(memory, 2) == [turn, turn]


def test_a_missing_wait_gives_the_old_values(peer):
    with fakecuda.configure(schedule="late"):
        memory = upload(0, 0, 0, 0)
        share(peer, memory)
        event = share_event(peer)
        assert peer("result = event.query()")
        add(memory, 1)
        event.record()
        assert peer("result = read(x), event.query(), read(event.synchronize() and x)") == ([0] * 4, False, [1] * 4)


def test_a_kernel_may_poll_for_another_process(peer):
    flags = upload(0, 0)
    share(peer, flags)
    SourceModule(SOURCE).get_function("wait_for")(flags, block=(1, 1, 1))
    peer.send("import time; time.sleep(0.6); cuda.memcpy_htod(x, np.int32([5]))")
    assert read(flags, 2) == [5, 5]
    assert peer.answer() is None


def test_what_is_open_outlives_its_exporter_and_nothing_else_does():
    with Peer() as exporter:
        setup = "x, y = cuda.to_device(np.int32([7] * 4)), cuda.mem_alloc(4); event = cuda.Event(6)"
        opened, unopened, event = exporter(
            f"{setup}; result = *map(cuda.mem_get_ipc_handle, (x, y)), event.ipc_handle()"
        )
        memory, event = cuda.IPCMemoryHandle(opened), cuda.Event.from_ipc_handle(event)
        exporter("cudart.cudaLaunchHostFunc(0, lambda _: __import__('time').sleep(60), 0); event.record()")
        assert not event.query()
        exporter.kill()
        with pytest.raises(cuda.LaunchError, match="recorded the event, and ended before reaching it"):
            event.synchronize()
    assert read(memory) == [7] * 4
    with pytest.raises(cuda.LogicError, match=r"(?s)invalid resource handle.*has ended"):
        cuda.IPCMemoryHandle(unopened)


def shared_files():
    links = []
    for link in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            links += [link] * os.readlink(link).startswith("/memfd:fakecuda-ipc")
    return links


def test_the_memory_is_in_no_folder_and_is_its_users_alone():
    memory = upload(1)
    cuda.mem_get_ipc_handle(memory)
    assert {(link.stat().st_nlink, link.stat().st_mode & 0o777) for link in shared_files()} == {(0, 0o600)}


def test_the_checker_finds_nothing_wrong_with_what_another_process_writes_or_orders():
    with Peer(FAKECUDA_CHECK="1") as checked:
        setup = "import fakecuda; fakecuda.install(); x, one, two = cuda.mem_alloc(16), cuda.Stream(), cuda.Stream()"
        handles = checked(f"{setup}; event = cuda.Event(6); result = cuda.mem_get_ipc_handle(x), event.ipc_handle()")
        theirs, event, ours = cuda.IPCMemoryHandle(handles[0]), cuda.Event.from_ipc_handle(handles[1]), upload(*[1] * 4)
        cuda.memcpy_htod(theirs, np.int32([1, 2, 3, 4]))
        share(checked, ours, "y")
        checked("add(x, 1, one); add(y, 1, one); event.record(one)")
        event.synchronize()
        assert checked("add(x, 1, two); add(y, 1, two); result = read(x), read(y)") == ([3, 4, 5, 6], [3] * 4)
    assert checked.returncode == 0


def test_the_checker_finds_an_overflow_of_another_process_s_memory(capfd):
    with Peer(FAKECUDA_CHECK="1") as checked:
        checked("import fakecuda; fakecuda.install()")
        share(checked, memory := upload(1, 2))
        checked("add(x, 1); cuda.Context.synchronize()")
    assert checked.returncode != 0
    assert "8-byte device allocation" in capfd.readouterr().err
    memory.free()
