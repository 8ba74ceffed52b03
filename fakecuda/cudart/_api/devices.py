"""Choosing, configuring, synchronising and resetting devices; versions."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer
from fakecuda._cuda_abi.checks import check_flags, check_member
from fakecuda._cuda_abi.devices import register_notification, unregister_notification
from fakecuda._native import unserved_packages
from fakecuda._runtime.context.current import prefer_device, set_device, was_reset
from fakecuda._runtime.errors import invalid_value
from fakecuda._runtime.state import state
from fakecuda._runtime.streams.host_functions import refuse_in_host_function
from fakecuda.cudart import _contexts
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types

_CORE_DUMP_FLAGS = 0x60  # the driver's, which the runtime accepts and drops


@api
def cudaDriverGetVersion() -> int:
    return rt.CUDA_VERSION


@api
def cudaRuntimeGetVersion() -> int:
    return rt.CUDA_VERSION


@api
def cudaGetDeviceCount() -> int:
    unserved_packages.refuse_if_calling()
    return rt.device_count()


@api
def cudaGetDevice() -> int:
    refuse_in_host_function()
    return rt.current_device().ordinal


@api
def cudaSetDevice(device: int) -> None:
    set_device(rt.device(device))


@api
def cudaSetValidDevices(device_arr: Pointer, length: int) -> None:
    if not 0 <= length <= rt.device_count() or (length and not device_arr):
        raise invalid_value(f"the list of devices is null, or its length is not from 0 to {rt.device_count()}")
    devices = [rt.device(ordinal) for ordinal in device_arr.read(length)]
    prefer_device(devices[0] if devices else rt.device(0))  # every device can be used, so the first always is


@api
def cudaInitDevice(device: int, deviceFlags: int, flags: int) -> None:
    context = rt.implicit_primary_context(rt.device(device))
    if flags & types.cudaInitDeviceFlagsAreValid:
        _set_flags(context, deviceFlags)


@api
def cudaSetDeviceFlags(flags: int) -> None:
    _set_flags(rt.implicit_context(), flags)


def _set_flags(context: rt.Context, flags: int) -> None:
    check_flags(flags, types.cudaDeviceMask)
    if (flags & types.cudaDeviceScheduleMask).bit_count() > 1:
        raise invalid_value(f"{flags:#x} has more than one scheduling flag")
    context.set_flags(flags & ~_CORE_DUMP_FLAGS)


@api
def cudaGetDeviceFlags() -> int:
    refuse_in_host_function()
    return 0 if was_reset() else int(rt.implicit_context().flags | types.cudaDeviceMapHost)


@api
def cudaDeviceSynchronize() -> None:
    rt.implicit_context().synchronize()


@api
def cudaDeviceReset() -> None:
    state.reset(rt.current_device())


@api
def cudaDeviceGetLimit(limit: int) -> int:
    return rt.get_limit(rt.implicit_context(), limit)


@api
def cudaDeviceSetLimit(limit: int, value: int) -> None:
    rt.set_limit(rt.implicit_context(), limit, value)


@api
def cudaDeviceGetCacheConfig() -> int:
    return _contexts.usable_context().cache_config


@api
def cudaDeviceSetCacheConfig(cacheConfig: int) -> None:
    check_member(cacheConfig, types.cudaFuncCache)
    _contexts.usable_context().cache_config = cacheConfig


@api
def cudaDeviceGetSharedMemConfig() -> int:
    return int(types.cudaSharedMemConfig.cudaSharedMemBankSizeFourByte)


@api
def cudaDeviceSetSharedMemConfig(config: int) -> None:
    """Banks have had a fixed size since Maxwell."""
    check_member(config, types.cudaSharedMemConfig)


@api
def cudaCtxResetPersistingL2Cache() -> None:
    _contexts.usable_context()


@api
def cudaProfilerStart() -> None:
    """This and cudaProfilerStop address NVIDIA's profilers, and do nothing on a GPU unless one is attached."""
    _contexts.usable_context()


@api
def cudaProfilerStop() -> None:
    _contexts.usable_context()


@api
def cudaDeviceRegisterAsyncNotification(device: int, callbackFunc: int, userData: int) -> int:
    return register_notification(rt.device(device), callbackFunc)


@api
def cudaDeviceUnregisterAsyncNotification(device: int, callback: int) -> None:
    unregister_notification(rt.device(device), callback)
