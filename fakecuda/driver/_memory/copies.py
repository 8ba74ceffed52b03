"""Copies of one run of bytes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from fakecuda import _runtime
from fakecuda._runtime import Span
from fakecuda._runtime.memory.transfers import Direction, copy_peer
from fakecuda.driver._contexts import Context
from fakecuda.driver._conversions import address, host_span, instance, unsigned
from fakecuda.driver._errors import reported_as
from fakecuda.driver._memory.device import DeviceAllocation, mem_alloc
from fakecuda.driver._streams import Stream, runtime_stream

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


def _copy(
    routine: str, destination: Span, source: Span, direction: Direction, stream: Stream | None, host: object
) -> None:
    with reported_as(routine):
        queue = runtime_stream(stream)
        _runtime.copy(queue, destination, source, direction, asynchronous=routine.endswith("Async"), owner=host)


def _host_to_device(routine: str, dest: Any, src: Any, stream: Stream | None = None) -> None:
    start, source = address(dest), host_span(src)
    destination = Span(start, source.width)
    _copy(routine, destination, source, Direction.HOST_TO_DEVICE, stream, src)


def _device_to_host(routine: str, dest: Any, src: Any, stream: Stream | None = None) -> None:
    start, destination = address(src), host_span(dest, writable=True)
    source = Span(start, destination.width)
    _copy(routine, destination, source, Direction.DEVICE_TO_HOST, stream, dest)


def _device_to_device(routine: str, dest: Any, src: Any, size: int, stream: Stream | None = None) -> None:
    ends = Span(address(dest), unsigned(size)), Span(address(src), unsigned(size))
    _copy(routine, *ends, Direction.DEVICE_TO_DEVICE, stream, None)


def memcpy_htod(dest: Any, src: Any) -> None:
    _host_to_device("cuMemcpyHtoD", dest, src)


def memcpy_htod_async(dest: Any, src: Any, stream: Stream | None = None) -> None:
    _host_to_device("cuMemcpyHtoDAsync", dest, src, stream)


def memcpy_dtoh(dest: Any, src: Any) -> None:
    _device_to_host("cuMemcpyDtoH", dest, src)


def memcpy_dtoh_async(dest: Any, src: Any, stream: Stream | None = None) -> None:
    _device_to_host("cuMemcpyDtoHAsync", dest, src, stream)


def memcpy_dtod(dest: Any, src: Any, size: int) -> None:
    _device_to_device("cuMemcpyDtoD", dest, src, size)


def memcpy_dtod_async(dest: Any, src: Any, size: int, stream: Stream | None = None) -> None:
    _device_to_device("cuMemcpyDtoDAsync", dest, src, size, stream)


def memcpy_peer(
    dest: Any, src: Any, size: int, dest_context: Context | None = None, src_context: Context | None = None
) -> None:
    _peer_to_peer("cuMemcpyPeer", dest, src, size, (dest_context, src_context), None)


def memcpy_peer_async(
    dest: Any,
    src: Any,
    size: int,
    dest_context: Context | None = None,
    src_context: Context | None = None,
    stream: Stream | None = None,
) -> None:
    _peer_to_peer("cuMemcpyPeerAsync", dest, src, size, (dest_context, src_context), stream)


def _peer_to_peer(
    routine: str, dest: Any, src: Any, size: int, contexts: tuple[Context | None, ...], stream: Stream | None
) -> None:
    ends = Span(address(dest), unsigned(size)), Span(address(src), unsigned(size))
    for context in filter(None, contexts):
        instance(context, Context, TypeError)
    with reported_as(routine):
        copy_peer(runtime_stream(stream), *ends, asynchronous=routine.endswith("Async"))


def to_device(bf_obj: Any) -> DeviceAllocation:
    """A new allocation with the buffer's elements in C order."""
    view = memoryview(bf_obj)
    allocation = mem_alloc(view.nbytes)
    memcpy_htod(allocation, bf_obj if view.c_contiguous else view.tobytes())
    return allocation


def from_device(devptr: Any, shape: Any, dtype: DTypeLike, order: Any = "C") -> NDArray[Any]:
    return _filled(np.empty(shape, dtype, order), devptr)


def from_device_like(devptr: Any, other_ary: Any) -> NDArray[Any]:
    return _filled(np.empty_like(other_ary), devptr)


def _filled(array: NDArray[Any], devptr: Any) -> NDArray[Any]:
    memcpy_dtoh(array, devptr)
    return array
