"""Reserving addresses, and mapping physical memory at them."""

from __future__ import annotations

from typing import Any

from fakecuda._abi import Pointer, Struct
from fakecuda._cuda_abi.checks import check_flags, check_member
from fakecuda._cuda_abi.memory import read_location
from fakecuda._cuda_abi.pools import read_access
from fakecuda._runtime import by_handle
from fakecuda._runtime.memory import virtual
from fakecuda._runtime.memory.layout import PAGE
from fakecuda._runtime.memory.physical import PhysicalMemory, PhysicalProperties
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types


@api
def cuMemGetAllocationGranularity(prop: Struct, option: int) -> int:
    """A GPU does not look at the properties."""
    check_member(option, types.CUmemAllocationGranularity_flags)
    return PAGE


@api
def cuMemAddressReserve(size: int, alignment: int, addr: int, flags: int) -> int:
    check_flags(flags, 0)
    return virtual.reserve_addresses(size, alignment, addr)


@api
def cuMemAddressFree(ptr: int, size: int) -> None:
    virtual.free_addresses(ptr, size)


@api
def cuMemCreate(size: int, prop: Struct, flags: int) -> int:
    check_flags(flags, 0)
    hints = prop.allocFlags.compressionType, prop.allocFlags.gpuDirectRDMACapable, prop.allocFlags.usage
    properties = PhysicalProperties(prop.type, read_location(prop.location), prop.requestedHandleTypes, *hints)
    return PhysicalMemory(size, properties).handle


@api
def cuMemRelease(handle: int) -> None:
    by_handle(PhysicalMemory, handle).release()


@api
def cuMemRetainAllocationHandle(addr: int) -> int:
    return virtual.retain_physical(addr).handle


@api
def cuMemGetAllocationPropertiesFromHandle(handle: int) -> Any:
    prop = types.CUmemAllocationProp()
    prop.type, location, prop.requestedHandleTypes, *hints = by_handle(PhysicalMemory, handle).properties
    prop.location.type, prop.location.id = location
    prop.allocFlags.compressionType, prop.allocFlags.gpuDirectRDMACapable, prop.allocFlags.usage = hints
    return prop


@api
def cuMemMap(ptr: int, size: int, offset: int, handle: int, flags: int) -> None:
    check_flags(flags, 0)
    virtual.map_memory(int(ptr), size, offset, by_handle(PhysicalMemory, handle))


@api
def cuMemUnmap(ptr: int, size: int) -> None:
    virtual.unmap_memory(ptr, size)


@api
def cuMemSetAccess(ptr: int, size: int, desc: Pointer, count: int) -> None:
    virtual.set_access(ptr, size, read_access(desc, count))


@api
def cuMemGetAccess(location: Struct, ptr: int) -> int:
    return virtual.get_access(ptr, read_location(location))
