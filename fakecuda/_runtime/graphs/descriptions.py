"""The parameters of copy and memset nodes as a program gives them, and reads them back through either API."""

from __future__ import annotations

import enum
from typing import NamedTuple

from fakecuda._runtime.memory.spans import Extent, Span
from fakecuda._runtime.memory.transfers import Direction, Fill


class MemoryType(enum.IntEnum):
    HOST = 1
    DEVICE = 2
    ARRAY = 3
    UNIFIED = 4


def memory_types(direction: int) -> tuple[MemoryType, MemoryType]:
    """Of the destination and the source, if they are pointers."""
    if direction == Direction.DEFAULT:
        return MemoryType.UNIFIED, MemoryType.UNIFIED
    from_device, to_device = divmod(direction, 2)
    return MemoryType(MemoryType.HOST + to_device), MemoryType(MemoryType.HOST + from_device)


def _slices_and_rows(span: Span) -> tuple[tuple[int, int], ...]:
    return ((1, 0), (1, 0), *span.axes)[-2:]


class CopyEnd(NamedTuple):
    memory_type: int  # a MemoryType
    start: int  # an address, or the handle of an array
    origin: Extent = (0, 0, 0)  # in bytes, rows and slices
    pitch: int = 0
    height: int = 0  # the rows of a slice
    width: int = 0  # only the runtime API has it, and no copy uses it

    @classmethod
    def of(cls, span: Span, memory_type: int) -> CopyEnd:
        if not span.axes:
            return cls(memory_type, span.address)
        (_, slice_pitch), (height, pitch) = _slices_and_rows(span)
        rows = slice_pitch // pitch if slice_pitch and pitch else height
        return cls(memory_type, span.address, pitch=pitch, height=rows, width=span.width)


class CopyDescription(NamedTuple):
    destination: CopyEnd
    source: CopyEnd
    extent: Extent  # in bytes, rows and slices

    @classmethod
    def of(cls, destination: Span, source: Span, direction: int) -> CopyDescription:
        (depth, _), (height, _) = _slices_and_rows(source)
        to, origin = memory_types(direction)
        return cls(CopyEnd.of(destination, to), CopyEnd.of(source, origin), (source.width, height, depth))

    @property
    def direction(self) -> Direction:
        source, destination = self.source.memory_type, self.destination.memory_type
        if MemoryType.UNIFIED in (source, destination):
            return Direction.DEFAULT
        return Direction.between(source != MemoryType.HOST, destination != MemoryType.HOST)


class FillDescription(NamedTuple):
    address: int
    pitch: int
    value: int
    element_size: int
    width: int  # in elements
    height: int

    @classmethod
    def of(cls, work: Fill) -> FillDescription:
        span, size = work.span, work.element_size
        height, pitch = _slices_and_rows(span)[1]
        return cls(span.address, pitch, work.value, size, span.width // size, height)
