"""Allocating and freeing device, managed, page-locked and registered memory, and asking what a pointer is."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import BufferAddress, Struct, needs
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.graphs.allocations import find_graph_allocation, graph_memory
from fakecuda._runtime.memory import pools
from fakecuda._runtime.streams.capture_modes import refuse_unsafe_call
from fakecuda._runtime.streams.host_functions import refuse_in_host_function
from fakecuda.cudart import _contexts, _images
from fakecuda.cudart._errors import check_flags
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types

ON_DEVICE = (rt.Kind.DEVICE, rt.Kind.MANAGED)
_ON_HOST = (rt.Kind.PINNED, rt.Kind.REGISTERED)
_MEMORY_TYPES = {rt.Kind.DEVICE: "Device", rt.Kind.MANAGED: "Managed", **dict.fromkeys(_ON_HOST, "Host")}
_FREED_BY = {
    rt.Kind.DEVICE: "cudaFree",
    rt.Kind.MANAGED: "cudaFree",
    rt.Kind.PINNED: "cudaFreeHost",
    rt.Kind.REGISTERED: "cudaHostUnregister",
}


@contextmanager
def null_on_failure() -> Iterator[None]:
    """C programs may test the pointer in place of the status."""
    try:
        yield
    except CudaError as error:
        error.outputs = (0,)
        raise


def _allocate(size: int, kind: rt.Kind = rt.Kind.DEVICE, flags: int = 0) -> int:
    context = _contexts.usable_context()
    if not size:
        return 0
    refuse_unsafe_call()
    with null_on_failure():
        return rt.allocate(context, size, kind, flags).address


def allocation_to_free(pointer: int, kinds: tuple[rt.Kind, ...]) -> rt.Allocation:
    allocation = rt.find(pointer)
    if allocation is None:
        raise invalid_value(f"{pointer:#x} is not in any allocation: it was already freed, or is not from CUDA")
    if allocation.address != pointer or allocation.label:
        raise invalid_value(f"{pointer:#x} is not the start of an allocation; it is in {allocation}")
    if allocation.kind not in kinds:
        raise invalid_value(f"{allocation} is freed with {_FREED_BY[allocation.kind]}")
    return allocation


@api
def cudaMalloc(size: int) -> int:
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
    _contexts.usable_context()
    refuse_unsafe_call()
    if not devPtr:
        return
    if (owned_by_graph := find_graph_allocation(devPtr)) is not None:
        owned_by_graph.free()
        return
    allocation = allocation_to_free(devPtr, ON_DEVICE)
    if (pool := pools.pool_of(allocation)) is not None:
        pool.free(allocation)
    else:
        rt.free(allocation)


@api
def cudaFreeHost(ptr: int) -> None:
    _contexts.usable_context()
    refuse_unsafe_call()
    if ptr:
        rt.free(allocation_to_free(ptr, (rt.Kind.PINNED,)))


@api
def cudaHostRegister(ptr: int, size: int, flags: int) -> None:
    refuse_unsafe_call()
    owner = None
    if isinstance(ptr, BufferAddress):
        if size > ptr.size:
            raise invalid_value(f"the buffer has {ptr.size} bytes, not {size}")
        owner = ptr.buffer
    rt.register(_contexts.usable_context(), int(ptr), size, flags, owner)


@api
def cudaHostUnregister(ptr: int) -> None:
    _contexts.usable_context()
    refuse_unsafe_call()
    if ptr and rt.find(ptr) is None:
        raise CudaError(Code.HOST_MEMORY_NOT_REGISTERED, f"{ptr:#x} is not registered")
    rt.free(allocation_to_free(ptr, (rt.Kind.REGISTERED,)))


def _host_allocation(pointer: int, kinds: tuple[rt.Kind, ...] = _ON_HOST) -> rt.Allocation:
    _contexts.usable_context()
    allocation = rt.find(pointer)
    if allocation is None or allocation.kind not in kinds:
        raise invalid_value(f"{pointer:#x} is not in page-locked or registered memory")
    return allocation


@api
def cudaHostGetDevicePointer(pHost: int, flags: int) -> int:
    check_flags(flags, 0)
    with null_on_failure():
        _host_allocation(pHost, (*_ON_HOST, rt.Kind.MANAGED))
    return int(pHost)


@api
def cudaHostGetFlags(pHost: int) -> int:
    return int(_host_allocation(pHost).flags & ~types.cudaHostRegisterReadOnly | types.cudaHostAllocMapped)


@api
def cudaMemGetInfo() -> tuple[int, int]:
    device = _contexts.usable_context().device
    return pools.free_memory(device, graph_memory[device].unused), device.total_memory


@api
def cudaPointerGetAttributes(ptr: int) -> Any:
    refuse_in_host_function()
    allocation = rt.find(ptr)
    if allocation is None or allocation.freed:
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
