"""Advice, prefetching, discarding and stream attachment for managed memory."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, Scattered, Struct
from fakecuda._cuda_abi import memory
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._runtime.memory import managed
from fakecuda._runtime.memory.locations import CPU, Location, LocationType
from fakecuda.libcuda._handles import find_stream, stream_for_work, usable_context
from fakecuda.libcuda._library import api


def _location_of(processor: int) -> Location:
    return Location(LocationType.HOST if processor == CPU else LocationType.DEVICE, processor)


@api
def cuMemPrefetchAsync(devPtr: int, count: int, location: Struct, flags: int, hStream: int) -> None:
    check_flags(flags, 0)
    managed.prefetch(find_stream(hStream), rt.Span(devPtr, count), memory.read_location(location))


@api
def cuMemPrefetchAsync_v1(devPtr: int, count: int, dstDevice: int, hStream: int) -> None:
    managed.prefetch(find_stream(hStream), rt.Span(devPtr, count), _location_of(dstDevice))


@api
def cuMemPrefetchBatchAsync(
    dptrs: Pointer,
    sizes: Pointer,
    count: int,
    prefetchLocs: Pointer,
    prefetchLocIdxs: Pointer,
    numPrefetchLocs: int,
    flags: int,
    hStream: int,
) -> None:
    stream, spans = stream_for_work(hStream), memory.read_ranges(dptrs, sizes, count, flags)
    memory.prefetch_batch(stream, spans, prefetchLocs, prefetchLocIdxs, numPrefetchLocs)


@api
def cuMemDiscardBatchAsync(dptrs: Pointer, sizes: Pointer, count: int, flags: int, hStream: int) -> None:
    managed.discard_batch(find_stream(hStream), memory.read_ranges(dptrs, sizes, count, flags))


@api
def cuMemDiscardAndPrefetchBatchAsync(
    dptrs: Pointer,
    sizes: Pointer,
    count: int,
    prefetchLocs: Pointer,
    prefetchLocIdxs: Pointer,
    numPrefetchLocs: int,
    flags: int,
    hStream: int,
) -> None:
    cuMemPrefetchBatchAsync(dptrs, sizes, count, prefetchLocs, prefetchLocIdxs, numPrefetchLocs, flags, hStream)
    cuMemDiscardBatchAsync(dptrs, sizes, count, flags, hStream)


@api
def cuMemAdvise(devPtr: int, count: int, advice: int, location: Struct) -> None:
    managed.advise(rt.Span(devPtr, count), advice, memory.read_location(location))


@api
def cuMemAdvise_v1(devPtr: int, count: int, advice: int, device: int) -> None:
    managed.advise(rt.Span(devPtr, count), advice, _location_of(device))


@api
def cuMemRangeGetAttribute(dataSize: int, attribute: int, devPtr: int, count: int) -> Any:
    usable_context()
    return memory.range_attribute(rt.Span(devPtr, count), attribute, dataSize)


@api
def cuMemRangeGetAttributes(
    dataSizes: Pointer, attributes: Pointer, numAttributes: int, devPtr: int, count: int
) -> Scattered:
    usable_context()
    return memory.range_attributes(rt.Span(devPtr, count), attributes, dataSizes, numAttributes)


@api
def cuStreamAttachMemAsync(hStream: int, dptr: int, length: int, flags: int) -> None:
    managed.attach(find_stream(hStream), dptr, length, flags)
