"""Allocating and freeing device, managed, page-locked and registered memory, and asking what a pointer is."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import BufferAddress, Struct, needs
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._cuda_abi.memory import null_on_failure
from fakecuda._runtime.errors import CudaError, invalid_value
from fakecuda._runtime.memory import pointers
from fakecuda.cudart import _contexts, _images
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types

_MEMORY_TYPES = {rt.Kind.DEVICE: "Device", rt.Kind.MANAGED: "Managed", **dict.fromkeys(pointers.ON_HOST, "Host")}


def _allocate(size: int, kind: rt.Kind = rt.Kind.DEVICE, flags: int = 0) -> int:
    context = _contexts.usable_context()
    if not size:
        return 0
    with null_on_failure():
        return rt.allocate(context, size, kind, flags).address


@api
def cudaMalloc(size: int) -> int:
    for broker in rt.state.loan_brokers:
        if address := broker.allocate(size):
            return address
    return _allocate(size)


@api
def cudaMallocManaged(size: int, flags: int) -> int:
    if not size:
        raise invalid_value("managed memory cannot have 0 bytes")
    return _allocate(size, rt.Kind.MANAGED, flags)


@api
def cudaMallocHost(size: int) -> int:
    return _allocate(size, rt.Kind.PINNED)


@api
def cudaHostAlloc(size: int, flags: int) -> int:
    return _allocate(size, rt.Kind.PINNED, flags)


@api
@needs("devPtr")
@needs("pitch")
def cudaMallocPitch(width: int, height: int) -> tuple[int, int]:
    pitch = rt.pitch_for(width) if height else 0
    if pitch and not pitch * height % (1 << 64):
        raise invalid_value(f"{height} rows of {pitch} bytes overflow a size_t")
    return _allocate(pitch * height), pitch


@api
def cudaMalloc3D(extent: Struct) -> Any:
    try:
        pointer, pitch = cudaMallocPitch(extent.width, extent.height * extent.depth)
    except CudaError as error:
        error.outputs = (types.cudaPitchedPtr(),)
        raise
    return types.cudaPitchedPtr(ptr=pointer, pitch=pitch, xsize=extent.width, ysize=extent.height)


@api
def cudaFree(devPtr: int) -> None:
    if not any(broker.free(devPtr) for broker in rt.state.loan_brokers):
        _contexts.usable_context()
        pointers.free_device(devPtr)


@api
def cudaFreeHost(ptr: int) -> None:
    _contexts.usable_context()
    pointers.free_host(ptr)


@api
def cudaHostRegister(ptr: int, size: int, flags: int) -> None:
    owner = None
    if isinstance(ptr, BufferAddress):
        if size > ptr.size:
            raise invalid_value(f"the buffer has {ptr.size} bytes, not {size}")
        owner = ptr.buffer
    rt.register(_contexts.usable_context(), int(ptr), size, flags, owner)


@api
def cudaHostUnregister(ptr: int) -> None:
    _contexts.usable_context()
    pointers.unregister(ptr)


@api
def cudaHostGetDevicePointer(pHost: int, flags: int) -> int:
    check_flags(flags, 0)
    with null_on_failure():
        _contexts.usable_context()
        return pointers.device_pointer(int(pHost))


@api
def cudaHostGetFlags(pHost: int) -> int:
    _contexts.usable_context()
    return pointers.host_flags(pHost)


@api
def cudaMemGetInfo() -> tuple[int, int]:
    return pointers.memory_info(rt.implicit_context())


@api
def cudaPointerGetAttributes(ptr: int) -> Any:
    if (allocation := pointers.allocation_at(ptr)) is None:
        return types.cudaPointerAttributes(device=types.cudaInvalidDeviceId, hostPointer=int(ptr))
    return types.cudaPointerAttributes(
        type=types.cudaMemoryType[f"cudaMemoryType{_MEMORY_TYPES[allocation.kind]}"],
        device=allocation.context.device.ordinal,
        devicePointer=int(ptr),
        hostPointer=0 if allocation.kind is rt.Kind.DEVICE else int(ptr),
    )


@api
def cudaGetSymbolAddress(symbol: int) -> int:
    return _images.find_variable(symbol, _contexts.usable_context()).address


@api
def cudaGetSymbolSize(symbol: int) -> int:
    return _images.find_variable(symbol, _contexts.usable_context()).size
