"""Advice, prefetching, discarding and stream attachment for managed memory."""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, Scattered, Struct
from fakecuda._runtime.errors import invalid_value
from fakecuda._runtime.memory import managed
from fakecuda._runtime.memory.locations import Location
from fakecuda.cudart import _contexts
from fakecuda.cudart._errors import check_flags
from fakecuda.cudart._handles import find_stream, stream_for_work
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types

_WORD = 4


def read_location(location: Struct) -> Location:
    return Location(location.type, location.id)


@api
def cudaMemPrefetchAsync(devPtr: int, count: int, location: Struct, flags: int, stream: int) -> None:
    check_flags(flags, 0)
    managed.prefetch(find_stream(stream), rt.Span(devPtr, count), read_location(location))


def _batch(dptrs: Pointer, sizes: Pointer, count: int, flags: int) -> list[rt.Span]:
    check_flags(flags, 0)
    if not (dptrs and sizes and count):
        raise invalid_value("a batch needs at least one range, and no array may be null")
    return list(map(rt.Span, dptrs.read(count), sizes.read(count)))


@api
def cudaMemPrefetchBatchAsync(
    dptrs: Pointer,
    sizes: Pointer,
    count: int,
    prefetchLocs: Pointer,
    prefetchLocIdxs: Pointer,
    numPrefetchLocs: int,
    flags: int,
    stream: int,
) -> None:
    found, spans = stream_for_work(stream), _batch(dptrs, sizes, count, flags)
    if not (prefetchLocs and prefetchLocIdxs and 0 < numPrefetchLocs <= count):
        raise invalid_value("a batch needs a location, at most one for each range, and no array may be null")
    locations = list(map(read_location, prefetchLocs.read(numPrefetchLocs)))
    managed.prefetch_batch(found, spans, locations, prefetchLocIdxs.read(numPrefetchLocs))


@api
def cudaMemDiscardBatchAsync(dptrs: Pointer, sizes: Pointer, count: int, flags: int, stream: int) -> None:
    managed.discard_batch(find_stream(stream), _batch(dptrs, sizes, count, flags))


@api
def cudaMemDiscardAndPrefetchBatchAsync(
    dptrs: Pointer,
    sizes: Pointer,
    count: int,
    prefetchLocs: Pointer,
    prefetchLocIdxs: Pointer,
    numPrefetchLocs: int,
    flags: int,
    stream: int,
) -> None:
    cudaMemPrefetchBatchAsync(dptrs, sizes, count, prefetchLocs, prefetchLocIdxs, numPrefetchLocs, flags, stream)
    cudaMemDiscardBatchAsync(dptrs, sizes, count, flags, stream)


@api
def cudaMemAdvise(devPtr: int, count: int, advice: int, location: Struct) -> None:
    _contexts.usable_context()
    managed.advise(rt.Span(devPtr, count), advice, read_location(location))


@api
def cudaMemRangeGetAttribute(dataSize: int, attribute: int, devPtr: int, count: int) -> Any:
    _contexts.usable_context()
    if dataSize % _WORD:
        raise invalid_value(f"an attribute has a multiple of {_WORD} bytes, not {dataSize}")
    words = managed.range_attribute(rt.Span(devPtr, count), attribute, dataSize // _WORD)
    is_list = attribute == types.cudaMemRangeAttribute.cudaMemRangeAttributeAccessedBy
    return (ctypes.c_int * len(words))(*words) if is_list else ctypes.c_int(words[0])


@api
def cudaMemRangeGetAttributes(
    dataSizes: Pointer, attributes: Pointer, numAttributes: int, devPtr: int, count: int
) -> Scattered:
    if not (dataSizes and attributes and numAttributes):
        raise invalid_value("at least one attribute must be asked for, and no array may be null")
    asked = zip(dataSizes.read(numAttributes), attributes.read(numAttributes), strict=True)
    return Scattered(cudaMemRangeGetAttribute(size, attribute, devPtr, count) for size, attribute in asked)


@api
def cudaStreamAttachMemAsync(stream: int, devPtr: int, length: int, flags: int) -> None:
    managed.attach(find_stream(stream), devPtr, length, flags)
