"""Stream-ordered allocation, its pools, and the memory that graphs own."""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, Struct, Variant
from fakecuda._cuda_abi.memory import null_on_failure, read_location
from fakecuda._cuda_abi.pools import (
    create_pool,
    device_home,
    get_pool_attribute,
    read_access,
    read_home,
    read_number,
    set_pool_attribute,
)
from fakecuda._runtime import by_handle
from fakecuda._runtime.memory import pools, stream_ordered
from fakecuda._runtime.memory.pools import Home, Pool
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


@api
def cudaMemPoolCreate(poolProps: Struct) -> int:
    return create_pool(poolProps)


@api
def cudaMemPoolDestroy(memPool: int) -> None:
    by_handle(Pool, memPool).destroy()


@api
def cudaDeviceGetDefaultMemPool(device: int) -> int:
    return pools.default_pool(Home.on(rt.device(device))).handle


@api
def cudaDeviceGetMemPool(device: int) -> int:
    return pools.current_pool(device_home(device)).handle


@api
def cudaDeviceSetMemPool(device: int, memPool: int) -> None:
    pools.choose_pool(device_home(device), by_handle(Pool, memPool))


@api
def cudaMemGetDefaultMemPool(location: Struct, typename: int) -> int:
    return pools.default_pool(read_home(location, typename)).handle


@api
def cudaMemGetMemPool(location: Struct, typename: int) -> int:
    return pools.current_pool(read_home(location, typename)).handle


@api
def cudaMemSetMemPool(location: Struct, typename: int, memPool: int) -> None:
    pools.choose_pool(read_home(location, typename), by_handle(Pool, memPool))


@api
def cudaMemPoolTrimTo(memPool: int, minBytesToKeep: int) -> None:
    by_handle(Pool, memPool).trim_to(minBytesToKeep)


@api
def cudaMemPoolGetAttribute(memPool: int, attr: int) -> Any:
    return get_pool_attribute(memPool, attr)


@api
def cudaMemPoolSetAttribute(memPool: int, attr: int, value: Variant) -> None:
    set_pool_attribute(memPool, attr, value)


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
    rt.device(device).graph_memory.set_attribute(attr, read_number(value))


@api
def cudaDeviceGraphMemTrim(device: int) -> None:
    rt.device(device).graph_memory.trim()
