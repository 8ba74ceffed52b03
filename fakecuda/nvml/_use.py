"""How a device is being used. Each process has the devices to itself, so only the caller's own use counts."""

from __future__ import annotations

import os
from typing import Any

from fakecuda._abi import InOut, Pointer, Struct
from fakecuda._runtime import Device, state
from fakecuda._runtime.memory import pools
from fakecuda._runtime.state import scheduler
from fakecuda._settings import settings
from fakecuda.nvml._library import Failure, Status, also, api, card_of, check_version, types

_NO_INSTANCE = 0xFFFF_FFFF


def _in_runtime(handle: int) -> Device | None:
    number = card_of(handle).number
    devices = list(state.devices.values()) if state.initialized else []
    return next((device for device in devices if device.physical == number), None)


def _used_memory(handle: int) -> int:
    device = _in_runtime(handle)
    return settings.memory - pools.free_memory(device) if device else 0


@api
def nvmlDeviceGetMemoryInfo(device: int) -> Any:
    used = _used_memory(device)
    return types.nvmlMemory_t(total=settings.memory, free=settings.memory - used, used=used)


@api
def nvmlDeviceGetMemoryInfo_v2(device: int, memory: Struct) -> None:
    check_version(memory, 2)
    used = _used_memory(device)
    memory.total, memory.reserved, memory.free, memory.used = settings.memory, 0, settings.memory - used, used


@api
def nvmlDeviceGetUtilizationRates(device: int) -> Any:
    """Of this moment. There is no memory bus to be busy."""
    own = _in_runtime(device)
    with scheduler.lock:
        is_busy = any(work.is_kernel and work.stream.context.device is own for work in scheduler.running)
    return types.nvmlUtilization_t(gpu=100 * is_busy, memory=0)


@also("nvmlDeviceGetComputeRunningProcesses_v2", "nvmlDeviceGetComputeRunningProcesses_v3")
def nvmlDeviceGetComputeRunningProcesses(device: int, count: InOut, infos: Pointer) -> int:
    own = _in_runtime(device)
    if not any(context.device is own for context in list(state.contexts)):
        return 0
    if not count:
        raise Failure(Status.NVML_ERROR_INSUFFICIENT_SIZE, 1)
    if not infos:
        raise Failure(Status.NVML_ERROR_INVALID_ARGUMENT)
    info = infos[0]
    info.pid, info.usedGpuMemory = os.getpid(), _used_memory(device)
    if isinstance(info, types.nvmlProcessInfo_t):
        info.gpuInstanceId = info.computeInstanceId = _NO_INSTANCE
    return 1


@also(
    "nvmlDeviceGetGraphicsRunningProcesses_v2",
    "nvmlDeviceGetGraphicsRunningProcesses_v3",
    "nvmlDeviceGetMPSComputeRunningProcesses",
    "nvmlDeviceGetMPSComputeRunningProcesses_v2",
    "nvmlDeviceGetMPSComputeRunningProcesses_v3",
)
def nvmlDeviceGetGraphicsRunningProcesses(device: int, count: InOut, infos: Pointer) -> int:
    card_of(device)
    return 0
