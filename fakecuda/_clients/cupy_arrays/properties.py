"""A device's properties as CuPy's dict, which still has the fields that CUDA 13 took out of the struct."""

from __future__ import annotations

from typing import Any

from fakecuda import cudart

_LAST_FIELD = "reservedSharedMemPerBlock"
_ATTRIBUTES = {
    "clockRate": "ClockRate",
    "computeMode": "ComputeMode",
    "deviceOverlap": "GpuOverlap",
    "kernelExecTimeoutEnabled": "KernelExecTimeout",
    "maxTexture1DLinear": "MaxTexture1DLinearWidth",
    "memoryClockRate": "MemoryClockRate",
    "singleToDoublePrecisionPerfRatio": "SingleToDoublePrecisionPerfRatio",
}


def as_dict(struct: Any, device: int) -> dict[str, object]:
    names = [name for name in struct.field_names[: struct.field_names.index(_LAST_FIELD) + 1] if name != "memPitch"]
    fields = {name: tuple(value) if isinstance(value := getattr(struct, name), list) else value for name in names}
    for key, name in _ATTRIBUTES.items():
        _, fields[key] = cudart.cudaDeviceGetAttribute(cudart.cudaDeviceAttr[f"cudaDevAttr{name}"], device)
    texts = {"uuid": bytes(struct.uuid), "luid": bytes(struct.luid)}  # which CuPy reads as C strings
    fields |= {key: text.partition(b"\0")[0] for key, text in texts.items()}
    return fields | {"cooperativeMultiDeviceLaunch": False}
