import gc
import signal
import threading

import numpy as np
import pycuda.driver as cuda
import pytest
from support.runtime_kernels import device_ints, explanation, read_ints

from fakecuda import _runtime


def test_each_thread_has_its_own_stack(fresh_context):
    seen = []

    def look():
        seen.append(cuda.Context.get_current())
        for call in (lambda: cuda.mem_alloc(4), cuda.Stream, cuda.Context.pop):
            with pytest.raises(cuda.LogicError) as raised:
                call()
            seen.append(str(raised.value))

    thread = threading.Thread(target=look)
    thread.start()
    thread.join()
    assert seen == [
        None,
        "cuMemAlloc failed: invalid device context",
        "explicit_context_dependent failed: invalid device context - no currently active context?",
        "context::pop failed: invalid device context - cannot pop non-current context",
    ]


def test_nothing_works_before_init(run_script):
    done = run_script("import pycuda.driver as cuda; cuda.Device.count()")
    assert "LogicError: cuDeviceGetCount failed: initialization error" in done.stderr


def test_detaching_frees_what_the_context_owned(fresh_context):
    other = cuda.Device(0).make_context()
    memory, pinned, stream = cuda.mem_alloc(1 << 24), cuda.pagelocked_zeros(4, np.int32), cuda.Stream()
    free, _ = cuda.mem_get_info()
    other.detach()
    assert cuda.Context.get_current() == fresh_context
    assert cuda.mem_get_info()[0] >= free + (1 << 24)
    assert pinned.sum() == 0
    memory.free()
    with pytest.raises(cuda.LogicError, match="context is destroyed"):
        stream.synchronize()


def test_attaching_keeps_a_context_alive(fresh_context):
    x = device_ints(3)
    cuda.Context.attach().detach()
    assert cuda.Context.get_current() == fresh_context
    assert read_ints(x) == [3]


def test_a_heap_larger_than_the_device_is_refused(fresh_context):
    with pytest.raises(cuda.MemoryError, match="cuCtxSetLimit failed: out of memory"):
        cuda.Context.set_limit(cuda.limit.MALLOC_HEAP_SIZE, 1 << 45)
    assert cuda.Context.get_limit(cuda.limit.MALLOC_HEAP_SIZE) == 8 << 20


def test_a_kernel_cannot_run_in_another_context(small_kernels):
    count, other = small_kernels.count, cuda.Device(0).make_context()
    with pytest.raises(cuda.LogicError, match="cuFuncSetBlockShape failed: invalid resource handle"):
        count()
    other.detach()


@pytest.mark.usefixtures("any_schedule")
class TestTwoDevices:
    @pytest.fixture
    def peer(self, fresh_context, configure):
        """The second device's context, and a number in its memory that is still being written."""
        configure(devices=2)
        context = cuda.Device(1).make_context()
        number = cuda.mem_alloc(4)
        cuda.memset_d32(number, 7, 1)
        context.pop()
        yield context, number
        context.detach()

    def test_they_are_distinct(self, peer):
        first, second = cuda.Device(0), cuda.Device(1)
        assert (first.can_access_peer(second), first.can_access_peer(first)) == (True, False)
        assert cuda.Device(second.pci_bus_id()) == second != first

    def test_a_peer_copy_follows_the_work_of_both(self, peer, fresh_context):
        (context, number), x = peer, device_ints(0)
        cuda.memcpy_peer(x, number, 4, fresh_context, context)
        assert read_ints(x) == [7]

    def test_kernels_reach_a_peer_only_while_access_is_enabled(self, peer, small_kernels):
        (context, number), x = peer, device_ints(0)
        context.push()
        context.synchronize()
        context.pop()
        cuda.Context.enable_peer_access(context)
        with pytest.raises(cuda.LogicError, match="already enabled"):
            cuda.Context.enable_peer_access(context)
        small_kernels.load(x, number)
        assert read_ints(x) == [7]
        cuda.Context.disable_peer_access(context)
        small_kernels.load(x, number)
        with pytest.raises(cuda.LogicError, match="illegal memory access"):
            cuda.Context.synchronize()


def test_a_finaliser_in_a_reference_cycle_can_detach(fresh_context):
    detached = []

    class Holder:
        def __del__(self):
            self.context.detach()
            detached.append(True)

    holder = Holder()
    holder.itself, holder.context = holder, cuda.Device(0).make_context()
    cuda.Context.pop()
    del holder
    gc.collect()
    assert detached


def test_a_fault_spares_other_devices_and_recovery_undoes_it(configure, small_kernels):
    configure(devices=2)
    small_kernels.load(np.uintp(0), np.uintp(0))
    with pytest.raises(cuda.LogicError, match="illegal memory access"):
        cuda.Context.synchronize()
    with pytest.raises(cuda.LogicError, match="cuCtxCreate failed: an illegal memory access") as raised:
        cuda.Device(0).make_context()
    assert "kernel load" in explanation(raised.value)
    cuda.Device(1).make_context().detach()
    _runtime.state.clear_faults()
    cuda.Device(0).make_context().detach()


def test_no_visible_device_is_a_runtime_error(run_script):
    done = run_script("import pycuda.autoinit", env={"CUDA_VISIBLE_DEVICES": ""})
    assert "pycuda._driver.RuntimeError: cuInit failed: no CUDA-capable device is detected" in done.stderr


@pytest.mark.parametrize("call", ["work()", "threading.Thread(target=work).start()"])
def test_findings_are_reported_before_an_unpopped_context_aborts(call, run_fakecuda, tmp_path):
    (tmp_path / "app.py").write_text(f"""
import resource, threading
import pycuda.driver as cuda
from pycuda.compiler import SourceModule

def work():
    cuda.init()
    cuda.Device(0).make_context()
    kernel = SourceModule("__global__ void k(int *x) {{ x[1] = 1; }}").get_function("k")
    kernel(cuda.mem_alloc(4), block=(1, 1, 1))

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
{call}
""")
    done = run_fakecuda("run", "--check", "app.py")
    assert done.returncode in (-signal.SIGABRT, 128 + signal.SIGABRT)
    findings, _, advice = done.stderr.partition("a thread has ended with a context still on its stack")
    assert "x[1] = 1" in findings
    assert "Context.pop()" in advice
