"""Copies and memsets, with CUDA's rules for which of them make the host wait."""

from __future__ import annotations

import ctypes
import enum

import numpy as np

from fakecuda._executor.memory.copying import move
from fakecuda._runtime.errors import CudaError, invalid_value
from fakecuda._runtime.memory.allocations import Allocation, Kind, StraySpan, locate, require
from fakecuda._runtime.memory.host_access import device_access
from fakecuda._runtime.memory.spans import Span
from fakecuda._runtime.state import scheduler, state
from fakecuda._runtime.streams.host_functions import refuse_in_host_function
from fakecuda._runtime.streams.streams import Stream
from fakecuda._runtime.streams.work import Progress, Work
from fakecuda._settings import settings

SYNC_MEMOPS = 0x80  # a context's flag

_NULL_PAGE = 4096
_MOST_STAGED_BYTES = 256 << 20
_MOST_INLINE_BYTES = 64 << 10  # a smaller upload needs no transfer of its own


class Direction(enum.IntEnum):
    """Where a call says that a copy's ends are. The runtime API calls it the kind."""

    HOST_TO_HOST = 0
    HOST_TO_DEVICE = 1
    DEVICE_TO_HOST = 2
    DEVICE_TO_DEVICE = 3
    DEFAULT = 4  # the addresses tell

    @classmethod
    def between(cls, source_is_on_device: bool, destination_is_on_device: bool) -> Direction:
        return cls(2 * source_is_on_device + destination_is_on_device)


# By direction: whether the destination and the source are on the device.
_DEVICE_ENDS = ((False, False), (True, False), (False, True), (True, True), (False, False))


def check_ends(destination: Span, source: Span, direction: int) -> None:
    """An end that is said to be on the device must be memory that the device can reach."""
    to_device, from_device = _DEVICE_ENDS[direction]
    if to_device:
        require(destination)
    if from_device:
        require(source)


class Copy(Work):
    """`owner` keeps pageable memory alive. An end's allocation is None if it is pageable."""

    name = "copy"
    is_kernel = False

    def __init__(
        self, destination: Span, source: Span, owner: object = None, direction: int = Direction.DEFAULT
    ) -> None:
        _check_shape(destination)
        _check_shape(source)
        self.destination, self.source, self.direction = destination, source, direction
        self.destination_allocation, self.source_allocation = locate(destination, writes=True), locate(source)
        self.reads, self.writes = (source,), (destination,)
        if self.destination_allocation is None or self.source_allocation is None:
            self.held = (owner,)  # holding a pool's page-locked block would hide that it is lent again too early
        self._staged: np.typing.NDArray[np.uint8] | None = None

    def stage(self) -> None:
        """Read the source now, as the driver does with pageable memory."""
        with device_access():
            self._staged = self.source.view().copy()
        state.allocations.staged_bytes += self.source.size

    def run(self, seconds: float) -> Progress:
        if self._staged is not None:
            self.destination.view()[...] = self._staged
        elif self.source.axes:
            self.destination.view()[...] = self.source.view()
        else:
            move(self.destination.address, self.source.address, self.source.width)
        return Progress.DONE

    def close(self) -> None:
        if self._staged is not None:
            self._staged = None
            state.allocations.staged_bytes -= self.source.size


class Fill(Work):
    name = "memset"

    def __init__(self, span: Span, value: int, element_size: int = 1) -> None:
        _check_shape(span)
        if any(number % element_size for number in (span.address, *(s for count, s in span.axes if count > 1))):
            raise invalid_value(f"the address {span.address:#x} and the pitch must be multiples of {element_size}")
        self.allocation = require(span, writes=True)
        self.span, self.value, self.element_size = span, value, element_size
        self.writes = (span,)

    def run(self, seconds: float) -> Progress:
        if self.element_size == 1 and not self.span.axes:
            ctypes.memset(self.span.address, self.value, self.span.width)
        else:
            self.span.view().view(f"u{self.element_size}")[...] = self.value
        return Progress.DONE


def _check_shape(span: Span) -> None:
    if span.address < _NULL_PAGE:
        raise invalid_value(f"{span.address:#x} is a null pointer")
    inner = span.width
    for count, stride in reversed(span.axes):
        if count > 1 and stride < inner:
            raise invalid_value(f"a pitch of {stride} bytes is less than the {inner} bytes that it steps over")
        inner += (count - 1) * stride


def _is_on_host(allocation: Allocation | None) -> bool:
    return allocation is None or allocation.kind in (Kind.PINNED, Kind.REGISTERED)


def _is_on_device(allocation: Allocation | None) -> bool:
    return allocation is not None and allocation.kind is Kind.DEVICE


def _returns_early(stream: Stream, end: Allocation | None) -> bool:
    """Whether this end lets a synchronous call return before its work has run."""
    return end is not None and end.is_on_device and not (end.syncs_memops or stream.context.flags & SYNC_MEMOPS)


def refuse_freed(stream: Stream, *ends: Allocation | None) -> None:
    """Memory stays in the registry while its free is queued, and a graph's while the graph has its addresses."""
    for end in ends:
        if end is not None and end.freed and stream.capture is None:
            raise invalid_value(f"{end} has been freed, or belongs to a graph that has not run")


def copy(
    stream: Stream,
    destination: Span,
    source: Span,
    direction: int = Direction.DEFAULT,
    *,
    asynchronous: bool = False,
    owner: object = None,
) -> None:
    """Copy between spans of one shape. Whatever is in no allocation is taken for the host's pageable memory."""
    refuse_in_host_function()
    if not asynchronous:
        stream.refuse_capture()
    stream.context.check()
    stream.refuse_implicit_wait()
    if not source.size:
        return
    check_ends(destination, source, direction)
    work = Copy(destination, source, owner, direction)
    target, origin = work.destination_allocation, work.source_allocation
    refuse_freed(stream, target, origin)
    if stream.capture is not None:
        waits = False
    elif asynchronous:
        waits = target is None or (_is_on_host(target) and _is_on_host(origin))
        if origin is None and not waits and (settings.schedule.name != "eager" or scheduler.busy):
            waits = state.allocations.staged_bytes + source.size > _MOST_STAGED_BYTES
            if not waits:
                work.stage()
    else:
        waits = not (_returns_early(stream, target) and _returns_early(stream, origin))
        work.outlasts_call = origin is None and source.size > _MOST_INLINE_BYTES and _returns_early(stream, target)
    # In the default stream, a copy is also in the default streams of the contexts whose device memory it names.
    owners = {end.context: None for end in (target, origin) if end and _is_on_device(end) and not end.is_mapped}
    others = [owner.default_stream for owner in owners if stream.is_default and owner is not stream.context]
    for other in others:
        stream.wait_stream(other)
    try:
        stream.submit(work)
    except CudaError:
        work.close()  # it may have staged its source
        raise
    for other in others:
        other.wait_stream(stream)
    if waits:
        stream.wait_until_idle()


def copy_peer(
    stream: Stream,
    destination: Span,
    source: Span,
    direction: int = Direction.DEVICE_TO_DEVICE,
    *,
    asynchronous: bool = False,
    owner: object = None,
) -> None:
    """The addresses themselves say which contexts they belong to. No node can stand for such a copy."""
    stream.refuse_capture()
    copy(stream, destination, source, direction, asynchronous=asynchronous, owner=owner)


def fill(stream: Stream, span: Span, value: int, element_size: int = 1, *, asynchronous: bool = False) -> None:
    stream.context.check()
    stream.refuse_implicit_wait()
    if not span.size:
        return
    try:
        work = Fill(span, value, element_size)
    except StraySpan as error:
        if stream.capture is None or not asynchronous:
            raise
        stream.capture.add_stray_fill(stream, error.detail)
        return
    refuse_freed(stream, work.allocation)
    stream.submit(work)
    if not (asynchronous or _returns_early(stream, work.allocation) or stream.capture):
        stream.wait_until_idle()
