"""Stream-ordered allocation, its pools, and the memory that graphs own."""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, Struct, Variant
from fakecuda._cuda_abi.memory import null_on_failure, read_location
from fakecuda._runtime import by_handle
from fakecuda._runtime.errors import invalid_value, member
from fakecuda._runtime.memory import pools, stream_ordered
from fakecuda._runtime.memory.locations import AccessDescription, Location, LocationType
from fakecuda._runtime.memory.pools import Pool, PoolAttribute, PoolProperties
from fakecuda.cudart._handles import find_stream, stream_for_work
from fakecuda.cudart._library import api


def _allocate(size: int, pool: Pool | None, handle: int) -> int:
    stream = stream_for_work(handle)
    with null_on_failure():
        return stream_ordered.allocate_async(stream, size, pool)


@api
def cudaMallocAsync(size: int, hStream: int) -> int:
    return _allocate(size, None, hStream)


@api
def cudaMallocFromPoolAsync(size: int, memPool: int, stream: int) -> int:
    return _allocate(size, by_handle(Pool, memPool), stream)


@api
def cudaFreeAsync(devPtr: int, hStream: int) -> None:
    stream_ordered.free_async(find_stream(hStream), devPtr)


def _device(ordinal: int) -> rt.Device:
    return Location(LocationType.DEVICE, ordinal).allocating_device()


def _device_at(location: Struct, allocation_type: int) -> rt.Device:
    return PoolProperties(allocation_type, read_location(location)).device()


def read_properties(properties: Struct) -> PoolProperties:
    location = read_location(properties.location)
    return PoolProperties(properties.allocType, location, properties.handleTypes, properties.maxSize)


def read_access(descriptions: Pointer, count: int) -> list[AccessDescription]:
    if count and not descriptions:
        raise invalid_value("the array of access descriptions is null")
    return [AccessDescription(read_location(each.location), each.flags) for each in descriptions.read(count)]


@api
def cudaMemPoolCreate(poolProps: Struct) -> int:
    if any(poolProps.reserved):
        raise invalid_value("the reserved bytes are not zero")
    return pools.create_pool(read_properties(poolProps)).handle


@api
def cudaMemPoolDestroy(memPool: int) -> None:
    by_handle(Pool, memPool).destroy()


@api
def cudaDeviceGetDefaultMemPool(device: int) -> int:
    return pools.default_pool(rt.device(device)).handle


@api
def cudaDeviceGetMemPool(device: int) -> int:
    return pools.current_pool(_device(device)).handle


@api
def cudaDeviceSetMemPool(device: int, memPool: int) -> None:
    pools.choose_pool(_device(device), by_handle(Pool, memPool))


@api
def cudaMemGetDefaultMemPool(location: Struct, typename: int) -> int:
    return pools.default_pool(_device_at(location, typename)).handle


@api
def cudaMemGetMemPool(location: Struct, typename: int) -> int:
    return pools.current_pool(_device_at(location, typename)).handle


@api
def cudaMemSetMemPool(location: Struct, typename: int, memPool: int) -> None:
    pools.choose_pool(_device_at(location, typename), by_handle(Pool, memPool))


@api
def cudaMemPoolTrimTo(memPool: int, minBytesToKeep: int) -> None:
    by_handle(Pool, memPool).trim_to(minBytesToKeep)


def _type_of(attribute: PoolAttribute) -> Any:
    return ctypes.c_int if attribute.is_switch else ctypes.c_uint64


@api
def cudaMemPoolGetAttribute(memPool: int, attr: int) -> Any:
    attribute = member(PoolAttribute, attr)
    return _type_of(attribute)(by_handle(Pool, memPool).attribute(attribute))


@api
def cudaMemPoolSetAttribute(memPool: int, attr: int, value: Variant) -> None:
    attribute = member(PoolAttribute, attr)
    by_handle(Pool, memPool).set_attribute(attribute, _read(value, _type_of(attribute)))


def _read(address: int, ctype: Any) -> int:
    if not address:
        raise invalid_value("value is null")
    return int(ctype.from_address(address).value)


@api
def cudaMemPoolSetAccess(memPool: int, descList: Pointer, count: int) -> None:
    by_handle(Pool, memPool).set_access(read_access(descList, count))


@api
def cudaMemPoolGetAccess(memPool: int, location: Struct) -> int:
    return by_handle(Pool, memPool).access(read_location(location))


@api
def cudaDeviceGetGraphMemAttribute(device: int, attr: Any) -> Any:
    return ctypes.c_uint64(rt.device(device).graph_memory.attribute(attr))


@api
def cudaDeviceSetGraphMemAttribute(device: int, attr: Any, value: Variant) -> None:
    rt.device(device).graph_memory.set_attribute(attr, _read(value, ctypes.c_uint64))


@api
def cudaDeviceGraphMemTrim(device: int) -> None:
    rt.device(device).graph_memory.trim()
