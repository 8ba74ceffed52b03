"""Stream-ordered allocation, its pools, and the memory that graphs own."""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, Struct, Variant
from fakecuda._runtime import by_handle
from fakecuda._runtime.errors import invalid_value, unsupported
from fakecuda._runtime.graphs import allocations
from fakecuda._runtime.graphs.graph import not_supported
from fakecuda._runtime.memory import pools
from fakecuda._runtime.memory.pools import Pool, Reuse
from fakecuda._runtime.streams.capture_modes import refuse_unsafe_call
from fakecuda.cudart import _contexts
from fakecuda.cudart._api.memory import ON_DEVICE, allocation_to_free, null_on_failure
from fakecuda.cudart._errors import check_member
from fakecuda.cudart._handles import stream_for_work
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types

_RELEASE_THRESHOLD, _RESERVED, _MOST_RESERVED, _USED, _MOST_USED = range(4, 9)  # cudaMemPoolAttr
_READ, _READ_WRITE = 1, 3  # cudaMemAccessFlags


def _allocate(size: int, pool: Pool | None, handle: int) -> int:
    stream = stream_for_work(handle)
    pool = pool or pools.current_pool(stream.context.device)
    context = stream.context if pool.device is stream.context.device else _contexts.context_on(pool.device)
    if not size:
        return 0
    if (active := stream.capture) is None:
        refuse_unsafe_call()
        with null_on_failure():
            return pool.allocate(context, size, stream)
    allocation = allocations.GraphAllocation(context, size, pool.arena.peers)
    active.add(stream, allocations.AllocateOperation(allocation))
    return allocation.address


@api
def cudaMallocAsync(size: int, hStream: int) -> int:
    return _allocate(size, None, hStream)


@api
def cudaMallocFromPoolAsync(size: int, memPool: int, stream: int) -> int:
    return _allocate(size, by_handle(Pool, memPool), stream)


@api
def cudaFreeAsync(devPtr: int, hStream: int) -> None:
    stream = stream_for_work(hStream)
    if (active := stream.capture) is None:
        refuse_unsafe_call()
    if not devPtr:
        return
    if active is not None:
        active.add(stream, allocations.FreeOperation(devPtr))
    elif (owned_by_graph := allocations.find_graph_allocation(devPtr)) is not None:
        owned_by_graph.free()
    elif (pool := pools.pool_of(allocation := allocation_to_free(devPtr, ON_DEVICE))) is not None:
        pool.free_async(allocation, stream)
    else:
        rt.free_async(allocation, stream)


def _device(ordinal: int) -> rt.Device:
    """Most of these functions call a bad ordinal an invalid value, and not an invalid device."""
    _contexts.initialize()
    if ordinal not in range(rt.device_count()):
        raise invalid_value(f"there is no device {ordinal}")
    return rt.device(ordinal)


def _is_device(location: Struct) -> bool:
    return bool(location.type == types.cudaMemLocationType.cudaMemLocationTypeDevice)


def _is_host(location: Struct) -> bool:
    kinds = types.cudaMemLocationType
    return location.type in (kinds.cudaMemLocationTypeHost, kinds.cudaMemLocationTypeHostNuma)


def device_at(location: Struct) -> rt.Device:
    if _is_host(location):
        raise unsupported("pools of host memory")
    if not _is_device(location):
        raise invalid_value(f"memory cannot be allocated at a location of type {location.type}")
    return _device(location.id)


def accessible_devices(descriptions: list[Struct]) -> dict[rt.Device, bool]:
    """Whether each device that the cudaMemAccessDescs name may reach the memory."""
    access = {}
    for description in descriptions:
        check_member(description.flags, types.cudaMemAccessFlags)
        if description.flags == _READ or not _is_device(description.location):
            raise not_supported("only devices can be given access, and only to both read and write")
        peer = rt.device(description.location.id)
        _contexts.context_on(peer)  # memory is shown to the contexts that exist
        access[peer] = bool(description.flags)
    return access


def _check_allocation_type(allocation_type: int) -> None:
    if allocation_type == types.cudaMemAllocationType.cudaMemAllocationTypeManaged:
        raise unsupported("pools of managed memory")
    if allocation_type != types.cudaMemAllocationType.cudaMemAllocationTypePinned:
        raise invalid_value("a pool's type must be cudaMemAllocationTypePinned")


@api
def cudaMemPoolCreate(poolProps: Struct) -> int:
    refuse_unsafe_call()
    _check_allocation_type(poolProps.allocType)
    device, handles = device_at(poolProps.location), types.cudaMemAllocationHandleType
    if poolProps.handleTypes == handles.cudaMemHandleTypeFabric:
        raise unsupported("fabric handles")
    if poolProps.handleTypes & ~handles.cudaMemHandleTypePosixFileDescriptor or any(poolProps.reserved):
        raise invalid_value("the type of handle is not one of Linux, or the reserved bytes are not zero")
    return Pool(device, poolProps.maxSize).handle


@api
def cudaMemPoolDestroy(memPool: int) -> None:
    refuse_unsafe_call()
    by_handle(Pool, memPool).destroy()


@api
def cudaDeviceGetDefaultMemPool(device: int) -> int:
    return pools.default_pool(rt.device(device)).handle


@api
def cudaDeviceGetMemPool(device: int) -> int:
    return pools.current_pool(_device(device)).handle


@api
def cudaDeviceSetMemPool(device: int, memPool: int) -> None:
    refuse_unsafe_call()
    pools.choose_pool(_device(device), by_handle(Pool, memPool))


@api
def cudaMemGetDefaultMemPool(location: Struct, typename: int) -> int:
    _check_allocation_type(typename)
    return pools.default_pool(device_at(location)).handle


@api
def cudaMemGetMemPool(location: Struct, typename: int) -> int:
    _check_allocation_type(typename)
    return pools.current_pool(device_at(location)).handle


@api
def cudaMemSetMemPool(location: Struct, typename: int, memPool: int) -> None:
    _check_allocation_type(typename)
    cudaDeviceSetMemPool(device_at(location).ordinal, memPool)


@api
def cudaMemPoolTrimTo(memPool: int, minBytesToKeep: int) -> None:
    refuse_unsafe_call()
    by_handle(Pool, memPool).trim(minBytesToKeep)


def _type_of_attribute(attribute: int) -> Any:
    check_member(attribute, types.cudaMemPoolAttr)
    return ctypes.c_int if attribute < _RELEASE_THRESHOLD else ctypes.c_uint64


@api
def cudaMemPoolGetAttribute(memPool: int, attr: int) -> Any:
    refuse_unsafe_call()
    pool = by_handle(Pool, memPool)
    values: dict[Any, int] = {
        **pool.reuse,
        _RELEASE_THRESHOLD: pool.release_threshold,
        _RESERVED: pool.reserved,
        _MOST_RESERVED: pool.most_reserved,
        _USED: pool.used,
        _MOST_USED: pool.most_used,
    }
    return _type_of_attribute(attr)(values[attr])


@api
def cudaMemPoolSetAttribute(memPool: int, attr: int, value: Variant) -> None:
    refuse_unsafe_call()
    pool, number = by_handle(Pool, memPool), _read(value, _type_of_attribute(attr))
    if attr in pool.reuse:
        pool.reuse[Reuse(attr)] = bool(number)
    elif attr == _RELEASE_THRESHOLD:
        pool.set_release_threshold(number)
    elif attr == _MOST_RESERVED and not number:
        pool.most_reserved = pool.reserved
    elif attr == _MOST_USED and not number:
        pool.most_used = pool.used
    else:
        raise invalid_value("of a pool's counters only the high-water marks can be set, and only to 0")


def _read(address: int, ctype: Any) -> int:
    if not address:
        raise invalid_value("value is null")
    return int(ctype.from_address(address).value)


@api
def cudaMemPoolSetAccess(memPool: int, descList: Pointer, count: int) -> None:
    refuse_unsafe_call()
    pool = by_handle(Pool, memPool)
    if count and not descList:
        raise invalid_value("descList is null")
    for peer, has_access in accessible_devices(descList.read(count)).items():
        pool.set_access(peer, has_access)


@api
def cudaMemPoolGetAccess(memPool: int, location: Struct) -> int:
    refuse_unsafe_call()
    pool = by_handle(Pool, memPool)
    if _is_host(location):
        return 0
    return _READ_WRITE if device_at(location) in (pool.device, *pool.arena.peers) else 0


def _mark_named(attribute: Any) -> str | None:
    """The high-water mark of GraphMemory that the attribute stands for."""
    names = types.cudaGraphMemAttributeType
    check_member(attribute, names)
    marks = {names.cudaGraphMemAttrUsedMemHigh: "most_used", names.cudaGraphMemAttrReservedMemHigh: "most_reserved"}
    return marks.get(attribute)


@api
def cudaDeviceGetGraphMemAttribute(device: int, attr: Any) -> Any:
    memory = allocations.graph_memory[rt.device(device)]
    return ctypes.c_uint64(getattr(memory, _mark_named(attr) or "reserved"))


@api
def cudaDeviceSetGraphMemAttribute(device: int, attr: Any, value: Variant) -> None:
    memory = allocations.graph_memory[rt.device(device)]
    if (mark := _mark_named(attr)) is None or _read(value, ctypes.c_uint64):
        raise invalid_value("only the high-water marks can be set, and only to 0")
    setattr(memory, mark, memory.reserved)


@api
def cudaDeviceGraphMemTrim(device: int) -> None:
    allocations.graph_memory[rt.device(device)].trim()
