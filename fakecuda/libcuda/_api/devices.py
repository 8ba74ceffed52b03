"""What a device is, and what it can do with another's memory."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, needs
from fakecuda._cuda_abi import devices
from fakecuda._cuda_abi.checks import check_member
from fakecuda._runtime import invalid_value
from fakecuda._runtime.context.peers import atomic_capabilities, peer_attribute
from fakecuda._runtime.textures.arrays import TexelFormat
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types

_LARGEST_UNSIGNED_INT = (1 << 32) - 1


@api
def cuDeviceGetCount() -> int:
    return rt.device_count()


@api
def cuDeviceGet(ordinal: int) -> int:
    return rt.device(ordinal).ordinal


@api
def cuDeviceGetName(length: int, dev: int) -> bytes:
    name = rt.device(dev).profile.name.encode()
    if length <= 0:
        raise invalid_value(f"the buffer cannot have {length} bytes")
    return name[: length - 1] + b"\0"


@api
def cuDeviceGetUuid(dev: int) -> Any:
    return types.CUuuid(bytes=rt.device(dev).uuid)


@api
def cuDeviceTotalMem(dev: int) -> int:
    return rt.device(dev).total_memory


@api
def cuDeviceTotalMem_v1(dev: int) -> int:
    return min(cuDeviceTotalMem(dev), _LARGEST_UNSIGNED_INT)


@api
def cuDeviceGetAttribute(attrib: int, dev: int) -> int:
    return rt.device(dev).attribute(attrib)


@api
@needs("major")
@needs("minor")
def cuDeviceComputeCapability(dev: int) -> tuple[int, int]:
    return rt.device(dev).profile.compute_capability


@api
def cuDeviceGetProperties(dev: int) -> Any:
    profile = rt.device(dev).profile
    return types.CUdevprop(
        maxThreadsPerBlock=profile["MAX_THREADS_PER_BLOCK"],
        maxThreadsDim=[profile[f"MAX_BLOCK_DIM_{axis}"] for axis in "XYZ"],
        maxGridSize=[profile[f"MAX_GRID_DIM_{axis}"] for axis in "XYZ"],
        sharedMemPerBlock=profile["MAX_SHARED_MEMORY_PER_BLOCK"],
        totalConstantMemory=profile["TOTAL_CONSTANT_MEMORY"],
        SIMDWidth=profile["WARP_SIZE"],
        memPitch=profile["MAX_PITCH"],
        regsPerBlock=profile["MAX_REGISTERS_PER_BLOCK"],
        clockRate=profile["CLOCK_RATE"],
        textureAlign=profile["TEXTURE_ALIGNMENT"],
    )


@api
def cuDeviceGetPCIBusId(length: int, dev: int) -> bytes:
    return devices.pci_bus_id(rt.device(dev), length)


@api
def cuDeviceGetByPCIBusId(pciBusId: bytes) -> int:
    return rt.device_on_bus(pciBusId.decode(errors="replace")).ordinal


@api
def cuDeviceGetTexture1DLinearMaxWidth(format: int, numChannels: int, dev: int) -> int:
    profile, texel = rt.device(dev).profile, TexelFormat(format, numChannels)
    texel.check()
    return profile.linear_texture_width(texel.size)


@api
def cuDeviceGetExecAffinitySupport(typename: int, dev: int) -> int:
    """Only a client of the multi-process service has it."""
    rt.device(dev)
    check_member(typename, types.CUexecAffinityType)
    return 0


@api
def cuDeviceRegisterAsyncNotification(device: int, callbackFunc: int, userData: int) -> int:
    return devices.register_notification(rt.device(device), callbackFunc)


@api
def cuDeviceUnregisterAsyncNotification(device: int, callback: int) -> None:
    devices.unregister_notification(rt.device(device), callback)


@api
def cuDeviceCanAccessPeer(dev: int, peerDev: int) -> int:
    return rt.device(dev).can_access(rt.device(peerDev))


@api
def cuDeviceGetP2PAttribute(attrib: int, srcDevice: int, dstDevice: int) -> int:
    return peer_attribute(rt.device(srcDevice), rt.device(dstDevice), attrib)


@api
def cuDeviceGetHostAtomicCapabilities(operations: Pointer, count: int, dev: int) -> list[int]:
    return atomic_capabilities(rt.device(dev), None, operations.read(count) if operations else [])


@api
def cuDeviceGetP2PAtomicCapabilities(operations: Pointer, count: int, srcDevice: int, dstDevice: int) -> list[int]:
    return atomic_capabilities(rt.device(srcDevice), rt.device(dstDevice), operations.read(count) if operations else [])
