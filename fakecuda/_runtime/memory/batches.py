"""Copies that are submitted together, and when each reads its source."""

from __future__ import annotations

import enum
import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.memory.spans import Extent, PitchedPointer, Span
from fakecuda._runtime.memory.transfers import Copy, copy
from fakecuda._runtime.streams.streams import Stream
from fakecuda._runtime.textures.arrays import Array

_PREFER_OVERLAP_WITH_COMPUTE = 1

_Setting = TypeVar("_Setting")


class SourceOrder(enum.IntEnum):
    STREAM = 1
    DURING_API_CALL = 2
    ANY = 3


class BatchedCopy(NamedTuple):
    destination: Span
    source: Span
    order: int  # a SourceOrder
    flags: int


class ArrayOperand(NamedTuple):
    array: Array
    offset: Extent  # in texels


class PointerOperand(NamedTuple):
    """Rows count texels if an array takes part in the copy, and are packed if their length is 0."""

    address: int
    row_length: int
    layer_height: int


Operand = ArrayOperand | PointerOperand


def common_texel_size(arrays: Iterable[Array]) -> int:
    """The bytes that a unit of a copy's width stands for."""
    sizes = {array.format.size for array in arrays} or {1}
    if len(sizes) > 1:
        raise invalid_value("the arrays have texels of different sizes")
    return sizes.pop()


def batched_box(destination: Operand, source: Operand, extent: Extent, order: int, flags: int) -> BatchedCopy:
    texel = common_texel_size(end.array for end in (destination, source) if isinstance(end, ArrayOperand))
    size = (texel * extent[0], extent[1], extent[2])

    def span(end: Operand) -> Span:
        if isinstance(end, PointerOperand):
            return PitchedPointer(end.address, texel * end.row_length, end.layer_height).box((0, 0, 0), size)
        x, y, z = end.offset
        return end.array.box((texel * x, y, z), size)

    return BatchedCopy(span(destination), span(source), order, flags)


def spread(settings: Sequence[_Setting], starts: Sequence[int], count: int) -> list[_Setting]:
    """The setting of each of a batch's `count` operations, from the index at which each setting starts to apply."""
    lengths = [end - start for start, end in itertools.pairwise([*starts, count])]
    if not starts or starts[0] or min(lengths) <= 0:
        raise invalid_value(f"the indices {list(starts)} must start at 0, rise, and stay below the count of {count}")
    return [setting for setting, length in zip(settings, lengths, strict=True) for _ in range(length)]


def check_batch_stream(stream: Stream) -> None:
    if stream.is_default:
        raise invalid_value("a batch cannot go to the default stream")


def _checked(item: BatchedCopy) -> Copy:
    if item.order not in tuple(SourceOrder):
        raise invalid_value("the source's access order must be set, to stream order for example")
    if item.flags & ~_PREFER_OVERLAP_WITH_COMPUTE:
        raise invalid_value(f"{item.flags:#x} is not a set of flags for a copy")
    if not item.source.size:
        raise invalid_value("a copy in a batch cannot be empty")
    return Copy(item.destination, item.source)


def copy_batch(stream: Stream, items: Sequence[BatchedCopy]) -> None:
    """If one of them is refused, none is submitted."""
    if stream.capture is not None:  # unlike other calls that cannot be captured, it leaves the capture valid
        raise CudaError(Code.STREAM_CAPTURE_UNSUPPORTED, "a batch of copies cannot be captured")
    check_batch_stream(stream)
    for item, work in zip(items, [_checked(item) for item in items], strict=True):
        if work.source_allocation is None:
            # Pageable memory may be gone once the call has returned, so the host waits for a read in stream order.
            copy(stream, item.destination, item.source, asynchronous=item.order != SourceOrder.STREAM)
        elif item.order == SourceOrder.DURING_API_CALL and work.destination_allocation is not None:
            work.stage()
            work.reads = ()
            stream.submit(work)
        else:
            waits = item.order == SourceOrder.DURING_API_CALL
            copy(stream, item.destination, item.source, asynchronous=not waits)
