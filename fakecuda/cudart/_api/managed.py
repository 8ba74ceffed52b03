"""Advice, prefetching, discarding and stream attachment for managed memory."""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, Scattered, Struct
from fakecuda._runtime.errors import invalid_value
from fakecuda._runtime.memory import batches, managed
from fakecuda.cudart import _contexts
from fakecuda.cudart._errors import check_flags
from fakecuda.cudart._handles import stream_for_work, uncaptured_stream
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types

_WORD = 4


def _location(location: Struct) -> managed.Location:
    return managed.Location(location.type, location.id)


@api
def cudaMemPrefetchAsync(devPtr: int, count: int, location: Struct, flags: int, stream: int) -> None:
    check_flags(flags, 0)
    stream_for_work(stream)
    managed.prefetch(rt.Span(devPtr, count), _location(location))


def _batch(dptrs: Pointer, sizes: Pointer, count: int, flags: int, stream: rt.Stream) -> list[rt.Span]:
    check_flags(flags, 0)
    batches.check_batch_stream(stream)
    if not (dptrs and sizes and count):
        raise invalid_value("a batch needs at least one range, and no array may be null")
    spans = list(map(rt.Span, dptrs.read(count), sizes.read(count)))
    for span in spans:
        managed.require_managed(span)
    return spans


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
    spans = _batch(dptrs, sizes, count, flags, stream_for_work(stream))
    if not (prefetchLocs and prefetchLocIdxs and 0 < numPrefetchLocs <= count):
        raise invalid_value("a batch needs a location, at most one for each range, and no array may be null")
    locations = [_location(location).resolved() for location in prefetchLocs.read(numPrefetchLocs)]
    for span, location in zip(
        spans, batches.spread(locations, prefetchLocIdxs.read(numPrefetchLocs), count), strict=True
    ):
        managed.prefetch(span, location)


@api
def cudaMemDiscardBatchAsync(dptrs: Pointer, sizes: Pointer, count: int, flags: int, stream: int) -> None:
    found = uncaptured_stream(stream)
    for span in _batch(dptrs, sizes, count, flags, found):
        managed.discard(found, span)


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
    managed.advise(rt.Span(devPtr, count), advice, _location(location))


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
    managed.attach(uncaptured_stream(stream), devPtr, length, flags)
