"""The structs and attribute values of calls about memory pools."""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, Struct
from fakecuda._cuda_abi.memory import read_location
from fakecuda._runtime.errors import invalid_value, member
from fakecuda._runtime.memory import pools
from fakecuda._runtime.memory.locations import AccessDescription, Location, LocationType
from fakecuda._runtime.memory.pools import Home, Pool, PoolAttribute, PoolProperties


def device_home(ordinal: int) -> Home:
    return Home.on(Location(LocationType.DEVICE, ordinal).allocating_device())


def read_home(location: Struct, allocation_type: int) -> Home:
    return PoolProperties(allocation_type, read_location(location)).home()


def read_properties(properties: Struct) -> PoolProperties:
    location = read_location(properties.location)
    return PoolProperties(properties.allocType, location, properties.handleTypes, properties.maxSize)


def read_access(descriptions: Pointer, count: int) -> list[AccessDescription]:
    if count and not descriptions:
        raise invalid_value("the array of access descriptions is null")
    return [AccessDescription(read_location(each.location), each.flags) for each in descriptions.read(count)]


def create_pool(properties: Struct) -> int:
    if any(properties.reserved):
        raise invalid_value("the reserved bytes are not zero")
    return pools.create_pool(read_properties(properties)).handle


def _type_of(attribute: PoolAttribute) -> Any:
    return ctypes.c_int if attribute.is_switch else ctypes.c_uint64


def get_pool_attribute(pool: int, number: int) -> Any:
    attribute = member(PoolAttribute, number)
    return _type_of(attribute)(rt.by_handle(Pool, pool).attribute(attribute))


def set_pool_attribute(pool: int, number: int, address: int) -> None:
    attribute = member(PoolAttribute, number)
    rt.by_handle(Pool, pool).set_attribute(attribute, read_number(address, _type_of(attribute)))


def read_number(address: int, ctype: Any = ctypes.c_uint64) -> int:
    if not address:
        raise invalid_value("value is null")
    return int(ctype.from_address(address).value)
