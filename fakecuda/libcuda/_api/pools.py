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
from fakecuda.libcuda._handles import find_stream, stream_for_work
from fakecuda.libcuda._library import api


def _allocate(size: int, pool: Pool | None, handle: int) -> int:
    stream = stream_for_work(handle)
    with null_on_failure():
        return stream_ordered.allocate_async(stream, size, pool)


@api
def cuMemAllocAsync(bytesize: int, hStream: int) -> int:
    return _allocate(bytesize, None, hStream)


@api
def cuMemAllocFromPoolAsync(bytesize: int, pool: int, hStream: int) -> int:
    return _allocate(bytesize, by_handle(Pool, pool), hStream)


@api
def cuMemFreeAsync(dptr: int, hStream: int) -> None:
    stream_ordered.free_async(find_stream(hStream), dptr)


@api
def cuMemPoolCreate(poolProps: Struct) -> int:
    return create_pool(poolProps)


@api
def cuMemPoolDestroy(pool: int) -> None:
    by_handle(Pool, pool).destroy()


@api
def cuDeviceGetDefaultMemPool(dev: int) -> int:
    return pools.default_pool(Home.on(rt.device(dev))).handle


@api
def cuDeviceGetMemPool(dev: int) -> int:
    return pools.current_pool(device_home(dev)).handle


@api
def cuDeviceSetMemPool(dev: int, pool: int) -> None:
    pools.choose_pool(device_home(dev), by_handle(Pool, pool))


@api
def cuMemGetDefaultMemPool(location: Struct, typename: int) -> int:
    return pools.default_pool(read_home(location, typename)).handle


@api
def cuMemGetMemPool(location: Struct, typename: int) -> int:
    return pools.current_pool(read_home(location, typename)).handle


@api
def cuMemSetMemPool(location: Struct, typename: int, pool: int) -> None:
    pools.choose_pool(read_home(location, typename), by_handle(Pool, pool))


@api
def cuMemPoolTrimTo(pool: int, minBytesToKeep: int) -> None:
    by_handle(Pool, pool).trim_to(minBytesToKeep)


@api
def cuMemPoolGetAttribute(pool: int, attr: int) -> Any:
    return get_pool_attribute(pool, attr)


@api
def cuMemPoolSetAttribute(pool: int, attr: int, value: Variant) -> None:
    set_pool_attribute(pool, attr, value)


@api
def cuMemPoolSetAccess(pool: int, map: Pointer, count: int) -> None:
    by_handle(Pool, pool).set_access(read_access(map, count))


@api
def cuMemPoolGetAccess(memPool: int, location: Struct) -> int:
    return by_handle(Pool, memPool).access(read_location(location))


@api
def cuDeviceGetGraphMemAttribute(device: int, attr: int) -> Any:
    return ctypes.c_uint64(rt.device(device).graph_memory.attribute(attr))


@api
def cuDeviceSetGraphMemAttribute(device: int, attr: int, value: Variant) -> None:
    rt.device(device).graph_memory.set_attribute(attr, read_number(value))


@api
def cuDeviceGraphMemTrim(device: int) -> None:
    rt.device(device).graph_memory.trim()
