"""Advice, prefetching, discarding and stream attachment for managed memory.

Host and device share the very same bytes here, so nothing moves. The calls are checked, and remembered for queries.
"""

from __future__ import annotations

import enum
import mmap
import os
import weakref
from collections import defaultdict
from typing import NamedTuple

from fakecuda._hardware import round_up
from fakecuda._runtime.context.devices import device, device_count
from fakecuda._runtime.errors import invalid_value
from fakecuda._runtime.memory.allocating import ATTACH_GLOBAL, ATTACH_HOST
from fakecuda._runtime.memory.allocations import Allocation, Kind, require
from fakecuda._runtime.memory.spans import Span
from fakecuda._runtime.memory.transfers import fill
from fakecuda._runtime.streams.streams import Stream

CPU, NOWHERE = -1, -2  # in place of a device's ordinal

_ATTACH_SINGLE = 4
_DISCARDED_BYTE = 0xCD


class LocationType(enum.IntEnum):
    INVALID = 0
    DEVICE = 1
    HOST = 2
    HOST_NUMA = 3
    HOST_NUMA_CURRENT = 4


class Advice(enum.IntEnum):
    SET_READ_MOSTLY = 1
    UNSET_READ_MOSTLY = 2
    SET_PREFERRED_LOCATION = 3
    UNSET_PREFERRED_LOCATION = 4
    SET_ACCESSED_BY = 5
    UNSET_ACCESSED_BY = 6


class RangeAttribute(enum.IntEnum):
    READ_MOSTLY = 1
    PREFERRED_LOCATION = 2
    ACCESSED_BY = 3
    LAST_PREFETCH_LOCATION = 4
    PREFERRED_LOCATION_TYPE = 5
    PREFERRED_LOCATION_ID = 6
    LAST_PREFETCH_LOCATION_TYPE = 7
    LAST_PREFETCH_LOCATION_ID = 8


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


_ANYWHERE = Location(LocationType.HOST, CPU)  # the value of a property that is only on or off
_NO_LOCATION = Location(LocationType.INVALID, NOWHERE)


class _PageValues:
    """One property of an allocation's pages, as runs that do not overlap."""

    def __init__(self) -> None:
        self._runs: list[tuple[int, int, Location]] = []

    def set(self, pages: range, value: Location | None) -> None:
        before = [(start, min(end, pages.start), old) for start, end, old in self._runs if start < pages.start]
        after = [(max(start, pages.stop), end, old) for start, end, old in self._runs if end > pages.stop]
        self._runs = []
        for start, end, new in before + ([] if value is None else [(pages.start, pages.stop, value)]) + after:
            joins = bool(self._runs) and self._runs[-1][1:] == (start, new)
            self._runs.append((self._runs.pop()[0] if joins else start, end, new))

    def common(self, pages: range) -> Location | None:
        """The value that all of the pages have, if there is one."""
        return next((value for start, end, value in self._runs if start <= pages.start and pages.stop <= end), None)


_properties: weakref.WeakKeyDictionary[Allocation, defaultdict[object, _PageValues]] = weakref.WeakKeyDictionary()


def require_managed(span: Span) -> Allocation:
    allocation = require(span)
    if allocation.kind is not Kind.MANAGED or allocation.freed or not span.size:
        raise invalid_value(f"{span.size} bytes of {allocation} are not a range of managed memory")
    return allocation


def _pages(span: Span) -> tuple[defaultdict[object, _PageValues], range]:
    properties = _properties.setdefault(require_managed(span), defaultdict(_PageValues))
    end = round_up(span.address + span.size, mmap.PAGESIZE)
    return properties, range(span.address // mmap.PAGESIZE, end // mmap.PAGESIZE)


def prefetch(span: Span, location: Location) -> None:
    properties, pages = _pages(span)
    properties[RangeAttribute.LAST_PREFETCH_LOCATION].set(pages, location.resolved())


def discard(stream: Stream, span: Span) -> None:
    """The bytes become junk, since a GPU may or may not keep them."""
    require_managed(span)
    fill(stream, span, _DISCARDED_BYTE, asynchronous=True)


def advise(span: Span, advice: int, location: Location) -> None:
    properties, pages = _pages(span)
    if advice in (Advice.SET_READ_MOSTLY, Advice.UNSET_READ_MOSTLY):
        properties[RangeAttribute.READ_MOSTLY].set(pages, _ANYWHERE if advice == Advice.SET_READ_MOSTLY else None)
    elif advice in (Advice.SET_PREFERRED_LOCATION, Advice.UNSET_PREFERRED_LOCATION):
        preferred = location.resolved() if advice == Advice.SET_PREFERRED_LOCATION else None
        properties[RangeAttribute.PREFERRED_LOCATION].set(pages, preferred)
    elif advice not in (Advice.SET_ACCESSED_BY, Advice.UNSET_ACCESSED_BY):
        raise invalid_value(f"{advice} is not advice about memory")
    elif location.type not in (LocationType.DEVICE, LocationType.HOST):
        raise invalid_value("memory is accessed by a device or by the host, and by no other type of location")
    else:
        accessor = RangeAttribute.ACCESSED_BY, location.resolved().processor
        properties[accessor].set(pages, _ANYWHERE if advice == Advice.SET_ACCESSED_BY else None)


def range_attribute(span: Span, attribute: int, room: int) -> list[int]:
    """`room` 32-bit words, which is one for all but ACCESSED_BY."""
    if attribute not in tuple(RangeAttribute):
        raise invalid_value(f"{attribute} is not an attribute of a range of memory")
    attribute = RangeAttribute(attribute)
    properties, pages = _pages(span)
    if room < 1 or (room > 1 and attribute is not RangeAttribute.ACCESSED_BY):
        raise invalid_value(f"{attribute.name} does not have {room} words")
    if attribute is RangeAttribute.ACCESSED_BY:
        processors = [each for each in range(CPU, device_count()) if properties[attribute, each].common(pages)]
        return (processors + [NOWHERE] * room)[:room]
    if attribute is RangeAttribute.READ_MOSTLY:
        return [int(properties[attribute].common(pages) is not None)]
    whole = RangeAttribute[attribute.name.removesuffix("_TYPE").removesuffix("_ID")]
    location = properties[whole].common(pages) or _NO_LOCATION
    return [location.processor if attribute is whole else location.type if "_TYPE" in attribute.name else location.id]


def attach(stream: Stream, address: int, length: int, flags: int) -> None:
    """It changes nothing on a device with concurrent managed access."""
    allocation = require_managed(Span(address, length or 1))
    if address != allocation.address or length not in (0, allocation.size):
        raise invalid_value(f"only the whole of {allocation} can be attached")
    if flags not in (ATTACH_GLOBAL, ATTACH_HOST, _ATTACH_SINGLE):
        raise invalid_value(f"{flags:#x} is not an attachment flag")
    if flags == _ATTACH_SINGLE and stream.is_default:
        raise invalid_value("memory cannot be attached to the default stream alone")
