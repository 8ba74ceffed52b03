"""Advice, prefetching, discarding and stream attachment for managed memory."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, Scattered, Struct
from fakecuda._cuda_abi import memory
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._runtime.memory import managed
from fakecuda.cudart import _contexts
from fakecuda.cudart._handles import find_stream, stream_for_work
from fakecuda.cudart._library import api


@api
def cudaMemPrefetchAsync(devPtr: int, count: int, location: Struct, flags: int, stream: int) -> None:
    check_flags(flags, 0)
    managed.prefetch(find_stream(stream), rt.Span(devPtr, count), memory.read_location(location))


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
    found, spans = stream_for_work(stream), memory.read_ranges(dptrs, sizes, count, flags)
    memory.prefetch_batch(found, spans, prefetchLocs, prefetchLocIdxs, numPrefetchLocs)


@api
def cudaMemDiscardBatchAsync(dptrs: Pointer, sizes: Pointer, count: int, flags: int, stream: int) -> None:
    managed.discard_batch(find_stream(stream), memory.read_ranges(dptrs, sizes, count, flags))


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
    managed.advise(rt.Span(devPtr, count), advice, memory.read_location(location))


@api
def cudaMemRangeGetAttribute(dataSize: int, attribute: int, devPtr: int, count: int) -> Any:
    _contexts.usable_context()
    return memory.range_attribute(rt.Span(devPtr, count), attribute, dataSize)


@api
def cudaMemRangeGetAttributes(
    dataSizes: Pointer, attributes: Pointer, numAttributes: int, devPtr: int, count: int
) -> Scattered:
    _contexts.usable_context()
    return memory.range_attributes(rt.Span(devPtr, count), attributes, dataSizes, numAttributes)


@api
def cudaStreamAttachMemAsync(stream: int, devPtr: int, length: int, flags: int) -> None:
    managed.attach(find_stream(stream), devPtr, length, flags)
