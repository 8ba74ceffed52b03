"""Advice, prefetching, discarding and stream attachment for managed memory.

Host and device share the very same bytes here, so nothing moves. The calls are checked, and remembered for queries.
"""

from __future__ import annotations

import enum
import mmap
from collections import defaultdict
from collections.abc import Sequence

from fakecuda._hardware import round_up
from fakecuda._runtime.context.devices import device_count
from fakecuda._runtime.errors import invalid_value, member
from fakecuda._runtime.memory.allocating import ATTACH_GLOBAL, ATTACH_HOST
from fakecuda._runtime.memory.allocations import Allocation, Kind, require
from fakecuda._runtime.memory.batches import check_batch_stream, spread
from fakecuda._runtime.memory.locations import CPU, NOWHERE, Location, LocationType
from fakecuda._runtime.memory.spans import Span
from fakecuda._runtime.memory.transfers import fill
from fakecuda._runtime.streams.streams import Stream

_ATTACH_SINGLE = 4
_DISCARDED_BYTE = 0xCD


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


Advised = defaultdict[object, _PageValues]  # by RangeAttribute, with the processor for ACCESSED_BY


def require_managed(span: Span) -> Allocation:
    allocation = require(span)
    if allocation.kind is not Kind.MANAGED or allocation.freed or not span.size:
        raise invalid_value(f"{span.size} bytes of {allocation} are not a range of managed memory")
    return allocation


def _pages(span: Span) -> tuple[Advised, range]:
    allocation = require_managed(span)
    properties = allocation.advice = allocation.advice or defaultdict(_PageValues)
    end = round_up(span.address + span.size, mmap.PAGESIZE)
    return properties, range(span.address // mmap.PAGESIZE, end // mmap.PAGESIZE)


def prefetch(stream: Stream, span: Span, location: Location) -> None:
    stream.refuse_implicit_wait()
    properties, pages = _pages(span)
    properties[RangeAttribute.LAST_PREFETCH_LOCATION].set(pages, location.resolved())


def _check_batch(stream: Stream, spans: Sequence[Span]) -> None:
    check_batch_stream(stream)
    for span in spans:
        require_managed(span)


def prefetch_batch(stream: Stream, spans: Sequence[Span], locations: Sequence[Location], starts: Sequence[int]) -> None:
    """Each location applies from the span whose index is its start."""
    _check_batch(stream, spans)
    resolved = [location.resolved() for location in locations]
    for span, location in zip(spans, spread(resolved, starts, len(spans)), strict=True):
        prefetch(stream, span, location)


def discard_batch(stream: Stream, spans: Sequence[Span]) -> None:
    """The bytes become junk, since a GPU may or may not keep them."""
    stream.refuse_capture()
    _check_batch(stream, spans)
    for span in spans:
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
    attribute = member(RangeAttribute, attribute)
    properties, pages = _pages(span)
    if room < 1 or (room > 1 and attribute is not RangeAttribute.ACCESSED_BY):
        raise invalid_value(f"{attribute.name} does not have {room} words")
    if attribute is RangeAttribute.ACCESSED_BY:
        processors = [each for each in (*range(device_count()), CPU) if properties[attribute, each].common(pages)]
        return (processors + [NOWHERE] * room)[:room]
    if attribute is RangeAttribute.READ_MOSTLY:
        return [int(properties[attribute].common(pages) is not None)]
    whole = RangeAttribute[attribute.name.removesuffix("_TYPE").removesuffix("_ID")]
    location = properties[whole].common(pages) or _NO_LOCATION
    return [location.processor if attribute is whole else location.type if "_TYPE" in attribute.name else location.id]


def attach(stream: Stream, address: int, length: int, flags: int) -> None:
    """It changes nothing on a device with concurrent managed access."""
    stream.context.check()
    stream.refuse_capture()
    allocation = require_managed(Span(address, length or 1))
    if address != allocation.address or length not in (0, allocation.size):
        raise invalid_value(f"only the whole of {allocation} can be attached")
    if flags not in (ATTACH_GLOBAL, ATTACH_HOST, _ATTACH_SINGLE):
        raise invalid_value(f"{flags:#x} is not an attachment flag")
    if flags == _ATTACH_SINGLE and stream.is_default:
        raise invalid_value("memory cannot be attached to the default stream alone")
