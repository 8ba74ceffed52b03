"""Copies that are submitted together, and when each reads its source."""

from __future__ import annotations

import enum
import itertools
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from fakecuda._runtime.errors import invalid_value
from fakecuda._runtime.memory.spans import Span
from fakecuda._runtime.memory.transfers import Copy, copy
from fakecuda._runtime.streams.streams import Stream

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
