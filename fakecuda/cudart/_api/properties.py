"""What a device is: its attributes, and the struct of properties that repeats them."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Struct
from fakecuda._cuda_abi.devices import pci_bus_id
from fakecuda._runtime.streams.host_functions import refuse_in_host_function
from fakecuda.cudart import _formats
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types

_2D, _3D = ("Width", "Height"), ("Width", "Height", "Depth")
# A field that is not here has the attribute of its own name, in any case of letters.
_ATTRIBUTES_OF_FIELD: dict[str, str | list[str]] = {
    "sharedMemPerBlock": "MaxSharedMemoryPerBlock",
    "sharedMemPerBlockOptin": "MaxSharedMemoryPerBlockOptin",
    "sharedMemPerMultiprocessor": "MaxSharedMemoryPerMultiprocessor",
    "reservedSharedMemPerBlock": "ReservedSharedMemoryPerBlock",
    "regsPerBlock": "MaxRegistersPerBlock",
    "regsPerMultiprocessor": "MaxRegistersPerMultiprocessor",
    "memPitch": "MaxPitch",
    "totalConstMem": "TotalConstantMemory",
    "major": "ComputeCapabilityMajor",
    "minor": "ComputeCapabilityMinor",
    "memoryBusWidth": "GlobalMemoryBusWidth",
    "persistingL2CacheMaxSize": "MaxPersistingL2CacheSize",
    "accessPolicyMaxWindowSize": "MaxAccessPolicyWindowSize",
    "ipcEventSupported": "IpcEventSupport",
    "unifiedFunctionPointers": "Reserved129",
    "deviceNumaConfig": "NumaConfig",
    "deviceNumaId": "NumaId",
    "maxThreadsDim": [f"MaxBlockDim{axis}" for axis in "XYZ"],
    "maxGridSize": [f"MaxGridDim{axis}" for axis in "XYZ"],
    "maxTexture1DMipmap": "MaxTexture1DMipmappedWidth",
    "maxTexture2DMipmap": [f"MaxTexture2DMipmapped{side}" for side in _2D],
    "maxTexture2DLinear": [f"MaxTexture2DLinear{side}" for side in (*_2D, "Pitch")],
    "maxTexture2DGather": [f"MaxTexture2DGather{side}" for side in _2D],
    "maxTexture3DAlt": [f"MaxTexture3D{side}Alt" for side in _3D],
}
for _use in ("Texture", "Surface"):
    _ATTRIBUTES_OF_FIELD |= {f"max{_use}{shape}": f"Max{_use}{shape}Width" for shape in ("1D", "Cubemap")}
    _ATTRIBUTES_OF_FIELD |= {
        f"max{_use}{shape}": [f"Max{_use}{shape}{side}" for side in sides]
        for shape, sides in {
            "2D": _2D,
            "3D": _3D,
            "1DLayered": ("Width", "Layers"),
            "2DLayered": (*_2D, "Layers"),
            "CubemapLayered": ("Width", "Layers"),
        }.items()
    }
_WITHOUT_ATTRIBUTE = ("name", "uuid", "luid", "luidDeviceNodeMask", "totalGlobalMem", "reserved")
# The attributes of the fields that CUDA 13 removed fill the end of `reserved`, in the order of `FIELDS` in
# _native/older/names.py. The toolkit's header names them there, and libcudart.so.12 takes them from there.
_ATTRIBUTES_OF_REMOVED_FIELDS = (
    "ClockRate",
    "GpuOverlap",
    "KernelExecTimeout",
    "ComputeMode",
    "MaxTexture1DLinearWidth",
    "MemoryClockRate",
    "SingleToDoublePrecisionPerfRatio",
    "Reserved96",
)


@api
def cudaDeviceGetAttribute(attr: int, device: int) -> int:
    refuse_in_host_function()
    return rt.device(device).attribute(attr)


@api
def cudaGetDeviceProperties(device: int) -> Any:
    chosen = rt.device(device)
    numbers = {name.lower(): number for name, number in types.header.enums["cudaDeviceAttr"].items()}

    def attribute(name: str) -> int:
        return chosen.attribute(numbers[f"cudaDevAttr{name}".lower()])

    properties = types.cudaDeviceProp(name=chosen.profile.name.encode(), totalGlobalMem=chosen.total_memory)
    properties.uuid.bytes = chosen.uuid
    for field in properties.field_names:
        if field not in _WITHOUT_ATTRIBUTE:
            names = _ATTRIBUTES_OF_FIELD.get(field, field)
            setattr(properties, field, attribute(names) if isinstance(names, str) else list(map(attribute, names)))
    removed = list(map(attribute, _ATTRIBUTES_OF_REMOVED_FIELDS))
    properties.reserved = properties.reserved[: -len(removed)] + removed
    return properties


@api
def cudaChooseDevice(prop: Struct) -> int:
    """All devices are alike, so the first fits as well as any."""
    return rt.device(0).ordinal


@api
def cudaDeviceGetPCIBusId(length: int, device: int) -> bytes:
    return pci_bus_id(rt.device(device), length)


@api
def cudaDeviceGetByPCIBusId(pciBusId: bytes) -> int:
    return rt.device_on_bus(pciBusId.partition(b"\0")[0].decode(errors="replace")).ordinal


@api
def cudaDeviceGetTexture1DLinearMaxWidth(fmtDesc: Struct, device: int) -> int:
    texel = _formats.texel_format(fmtDesc)
    return rt.device(device).profile.linear_texture_width(texel.size)
