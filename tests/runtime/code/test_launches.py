import sys
from types import SimpleNamespace

import numpy as np
import pycuda.driver as cuda
import pytest
from support.runtime_kernels import SOURCE, Kernels, device_ints, explanation, read_ints

from fakecuda import _runtime


def test_a_fault_surfaces_at_the_first_wait_and_names_its_line(small_kernels, any_schedule):
    x = device_ints(0)
    small_kernels.load(x, np.uintp(16))
    small_kernels.store(x, 1)
    with pytest.raises(cuda.LogicError) as raised:
        read_ints(x)
    assert str(raised.value) == "cuMemcpyDtoH failed: an illegal memory access was encountered"
    for part in ("kernel load", "0x10", "thread (0, 0, 0)", "runtime_kernels.py:", "*x = *from;"):
        assert part in explanation(raised.value)


def test_recovery_keeps_modules_and_memory_and_drops_what_followed_the_fault(small_kernels, any_schedule):
    x = device_ints(4)
    small_kernels.load(x, np.uintp(0))
    small_kernels.append_digit(x, 1)
    assert [fault.code for fault in _runtime.state.clear_faults()] == [_runtime.Code.ILLEGAL_ADDRESS]
    small_kernels.append_digit(x, 2)
    assert read_ints(x) == [42]


def test_the_watchdog_ends_an_endless_kernel(small_kernels, configure):
    configure(timeout=0.3)
    x = cuda.mem_alloc(256)
    small_kernels.endless(x, block=(64, 1, 1))
    with pytest.raises(cuda.LaunchError, match="the launch timed out and was terminated") as raised:
        cuda.Context.synchronize()
    for part in ("0.3 s", "--timeout", "kernel endless", "0 of 1 blocks", "x[threadIdx.x] += i"):
        assert part in explanation(raised.value)


def test_printf_is_held_until_the_host_waits(small_kernels, any_schedule, capsys):
    small_kernels.greet(3)
    print("host")
    cuda.Context.synchronize()
    assert capsys.readouterr().out == "host\nhello 3\n"


def test_printf_appears_when_a_notebook_cell_ends(small_kernels, capsys, monkeypatch):
    callbacks = {}
    shell = SimpleNamespace(events=SimpleNamespace(register=callbacks.__setitem__))
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    cuda.init()
    small_kernels.greet(3)
    callbacks["post_execute"]()
    assert capsys.readouterr().out == "hello 3\n"


def test_a_failed_assertion_is_printed(small_kernels, capsys):
    small_kernels.insist(2)
    with pytest.raises(cuda.LogicError, match="device-side assert triggered"):
        cuda.Context.synchronize()
    assert "Assertion `n == 1` failed" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("device", "fits", "does_not"),
    [
        ("sm_13", {"block": (512, 1, 1)}, {"block": (513, 1, 1)}),
        ("sm_13", {"shared": 16 << 10}, {"shared": (16 << 10) + 1}),
        ("sm_13", {"grid": (2, 2, 1)}, {"grid": (1, 1, 2)}),
        ("sm_20", {"grid": (65535, 1)}, {"grid": (65536, 1)}),
        ("sm_20", {"shared": 48 << 10}, {"shared": (48 << 10) + 1}),
        ("t4", {"block": (32, 32, 1)}, {"block": (32, 33, 1)}),
    ],
)
def test_the_chosen_card_limits_launches(fresh_context, configure, device, fits, does_not):
    configure(device=device)
    kernels, x = Kernels(SOURCE.replace("__managed__", "__device__")), cuda.mem_alloc(4096)  # old cards have none
    kernels.store(x, 1, **fits)
    with pytest.raises(cuda.LogicError, match="invalid argument"):
        kernels.store(x, 2, **does_not)
    assert read_ints(x) == [1]


def test_code_for_a_newer_card_is_refused(fresh_context, configure):
    configure(device="t4")
    with pytest.raises(cuda.LogicError, match=r"sm_90.*sm_75"):
        cuda.module_from_buffer(b".version 8.0\n.target sm_90\n.address_size 64\n")


def test_a_cooperative_grid_must_be_resident(small_kernels):
    kernel = small_kernels.module.get_function("count")._runtime
    most = kernel.occupancy(1024).blocks * cuda.Device(0).multiprocessor_count
    _runtime.KernelLaunch(kernel, (most, 1, 1), (1024, 1, 1), b"", cooperative=True)
    with pytest.raises(_runtime.CudaError, match="too many blocks in cooperative launch"):
        _runtime.KernelLaunch(kernel, (most + 1, 1, 1), (1024, 1, 1), b"", cooperative=True)


def test_runaway_recursion_is_explained(small_kernels):
    small_kernels.recurse(device_ints(1))
    with pytest.raises(cuda.LogicError, match="illegal memory access") as raised:
        cuda.Context.synchronize()
    assert "the stack has overflowed" in explanation(raised.value)
