"""NVML as pynvml calls it. The statuses are those that an H200's gave."""

import ctypes
import os
import subprocess
import sys
import uuid

import pynvml as nvml
import pytest

import fakecuda
from fakecuda import cudart
from fakecuda import driver as cuda
from fakecuda._native.installation import library_path


@pytest.fixture
def device(monkeypatch):
    path = os.path.join(os.path.dirname(library_path()), "libnvidia-ml.so.1")
    monkeypatch.setattr(nvml, "nvmlLib", ctypes.CDLL(path))
    nvml.nvmlInit()
    yield nvml.nvmlDeviceGetHandleByIndex(0)
    nvml.nvmlShutdown()


def status_of(function, *arguments):
    with pytest.raises(nvml.NVMLError) as raised:
        function(*arguments)
    return raised.value.value


@pytest.mark.parametrize("card", ["default", "t4", "rtx4090"])
def test_it_agrees_with_the_runtime(device, card):
    with fakecuda.configure(device=card):
        properties = cudart.cudaGetDeviceProperties(0)[1]
        assert nvml.nvmlDeviceGetName(device) == properties.name.decode()
        assert nvml.nvmlDeviceGetUUID(device) == f"GPU-{uuid.UUID(bytes=properties.uuid.bytes)}"
        assert nvml.nvmlDeviceGetCudaComputeCapability(device) == (properties.major, properties.minor)
        assert nvml.nvmlDeviceGetMemoryInfo(device).total == properties.totalGlobalMem
        assert nvml.nvmlDeviceGetPciInfo(device).busIdLegacy == cuda.Device(0).pci_bus_id()
        assert nvml.nvmlDeviceGetEccMode(device) == [properties.ECCEnabled] * 2
        assert nvml.nvmlSystemGetCudaDriverVersion() == cudart.cudaDriverGetVersion()[1]


def test_it_describes_an_h200_as_one_does(device):
    with fakecuda.configure(device="h200"):
        assert (nvml.nvmlDeviceGetArchitecture(device), nvml.nvmlDeviceGetBrand(device)) == (9, 14)
        assert (nvml.nvmlDeviceGetNumGpuCores(device), nvml.nvmlDeviceGetMemoryBusWidth(device)) == (16896, 6016)
        assert [nvml.nvmlDeviceGetMaxClockInfo(device, clock) for clock in range(3)] == [1980, 1980, 3201]
        assert nvml.nvmlDeviceGetPciInfo(device).pciDeviceId == 0x233510DE
        assert nvml.nvmlDeviceGetMigMode(device) == [0, 0]


def test_memory_and_processes_follow_allocations(device, fresh_context):
    before = nvml.nvmlDeviceGetMemoryInfo(device).used
    memory = cuda.mem_alloc(8 << 20)
    info = nvml.nvmlDeviceGetMemoryInfo(device, nvml.nvmlMemory_v2)
    assert ((info.free, info.total), info.used) == (cuda.mem_get_info(), before + (8 << 20))
    (process,) = nvml.nvmlDeviceGetComputeRunningProcesses(device)
    assert (process.pid, process.usedGpuMemory) == (os.getpid(), info.used)
    assert nvml.nvmlDeviceGetGraphicsRunningProcesses(device) == []
    assert nvml.nvmlDeviceGetUtilizationRates(device).gpu == 0
    memory.free()
    assert nvml.nvmlDeviceGetMemoryInfo(device).used == before


def test_devices_are_found_by_index_uuid_and_bus(device):
    with fakecuda.configure(devices=3):
        last = nvml.nvmlDeviceGetHandleByIndex(2)
        name, bus = nvml.nvmlDeviceGetUUID(last), nvml.nvmlDeviceGetPciInfo(last).busId
        found = [*map(nvml.nvmlDeviceGetHandleByUUID, (name, name[4:]))]
        found += map(nvml.nvmlDeviceGetHandleByPciBusId, (bus, bus[4:], bus[9:]))
        assert list(map(nvml.nvmlDeviceGetIndex, found)) == [2] * 5
        assert [nvml.nvmlDeviceGetP2PStatus(device, peer, 0) for peer in (last, device)] == [0, 5]
        assert status_of(nvml.nvmlDeviceGetHandleByUUID, name[:12]) == nvml.NVML_ERROR_NOT_FOUND
    assert status_of(nvml.nvmlDeviceGetHandleByIndex, 9) == nvml.NVML_ERROR_INVALID_ARGUMENT
    assert status_of(nvml.nvmlDeviceGetHandleByPciBusId, "x") == nvml.NVML_ERROR_INVALID_ARGUMENT
    assert status_of(nvml.nvmlDeviceGetHandleByPciBusId, "0:77:0.0") == nvml.NVML_ERROR_NOT_FOUND
    assert status_of(nvml.nvmlDeviceGetName, None) == nvml.NVML_ERROR_INVALID_ARGUMENT


def test_a_short_buffer_is_left_alone(device):
    name = ctypes.create_string_buffer(b"untouched")
    assert nvml.nvmlLib.nvmlDeviceGetName(device, name, 3) == nvml.NVML_ERROR_INSUFFICIENT_SIZE
    assert name.value == b"untouched"


def test_what_only_a_card_can_measure_is_quietly_not_supported(device, capfd):
    assert status_of(nvml.nvmlDeviceGetTemperature, device, 0) == nvml.NVML_ERROR_NOT_SUPPORTED
    assert status_of(nvml.nvmlDeviceGetPowerUsage, device) == nvml.NVML_ERROR_NOT_SUPPORTED
    assert capfd.readouterr().err == ""
    assert status_of(nvml.nvmlDeviceSetPersistenceMode, device, 1) == nvml.NVML_ERROR_NOT_SUPPORTED
    assert "nvmlDeviceSetPersistenceMode" in capfd.readouterr().err


def test_a_script_may_probe_and_then_choose_its_device_and_fork():
    script = """
import fakecuda; fakecuda.install()
import os, pynvml, pycuda.driver as cuda
pynvml.nvmlInit()
last = pynvml.nvmlDeviceGetHandleByIndex(pynvml.nvmlDeviceGetCount() - 1)
os.environ["CUDA_VISIBLE_DEVICES"] = pynvml.nvmlDeviceGetUUID(last)
if os.fork():
    os.wait()
    pynvml.nvmlShutdown()
    print(pynvml.nvmlLib.nvmlShutdown())
else:
    import pycuda.autoinit
    memory = cuda.mem_alloc(512)
    print(cuda.Device.count(), pynvml.nvmlDeviceGetCount(), pynvml.nvmlDeviceGetMemoryInfo(last).used, flush=True)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"FAKECUDA_DEVICES": "3"})
    assert printed.split() == [b"1", b"3", b"512", b"1"]
