"""Where memory lies or is wanted, and which devices may reach it."""

from __future__ import annotations

import enum
import os
from collections.abc import Iterable
from typing import NamedTuple

from fakecuda._runtime.context.current import context_on
from fakecuda._runtime.context.devices import Device, device, device_count
from fakecuda._runtime.errors import invalid_value, member, not_supported, unsupported

CPU, NOWHERE = -1, -2  # in place of a device's ordinal


class LocationType(enum.IntEnum):
    INVALID = 0
    DEVICE = 1
    HOST = 2
    HOST_NUMA = 3
    HOST_NUMA_CURRENT = 4


class AccessFlags(enum.IntEnum):
    NONE = 0
    READ = 1
    READ_WRITE = 3


class Location(NamedTuple):
    type: int  # a LocationType
    id: int

    @property
    def processor(self) -> int:
        return self.id if self.type == LocationType.DEVICE else CPU if self.type else NOWHERE

    def resolved(self) -> Location:
        """The same place, in the one form that queries return."""
        if self.type == LocationType.DEVICE:
            return Location(self.type, device(self.id).ordinal)
        if self.type == LocationType.HOST:
            return Location(self.type, CPU)
        if self.type == LocationType.HOST_NUMA_CURRENT:
            return Location(LocationType.HOST_NUMA, 0)
        if self.type != LocationType.HOST_NUMA:
            raise invalid_value(f"{self.type} is not a type of location")
        if self.id and not os.path.isdir(f"/sys/devices/system/node/node{self.id}"):
            raise invalid_value(f"the host has no NUMA node {self.id}")
        return self

    @property
    def is_host(self) -> bool:
        return self.type in (LocationType.HOST, LocationType.HOST_NUMA)

    def allocating_device(self) -> Device:
        """Of a pool or of a graph's allocation. A bad ordinal is an invalid value here, and not an invalid device."""
        if self.is_host:
            raise unsupported("allocating host memory in this way")
        if self.type != LocationType.DEVICE:
            raise invalid_value(f"memory cannot be allocated at a location of type {self.type}")
        self.check_exists()
        return device(self.id)

    def check_exists(self) -> None:
        if member(LocationType, self.type) is LocationType.DEVICE and not 0 <= self.id < device_count():
            raise invalid_value(f"there is no device {self.id}")


class AccessDescription(NamedTuple):
    location: Location
    flags: int  # an AccessFlags


def accessible_devices(descriptions: Iterable[AccessDescription]) -> dict[Device, bool]:
    """Whether each device that they name may reach the memory."""
    access = {}
    for location, flags in descriptions:
        if member(AccessFlags, flags) is AccessFlags.READ or location.type != LocationType.DEVICE:
            raise not_supported("only devices can be given access, and only to both read and write")
        access[peer := device(location.id)] = bool(flags)
        context_on(peer)  # memory is shown to the contexts that exist
    return access
