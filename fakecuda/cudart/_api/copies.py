"""Copies: linear, pitched, by symbol, between devices and in batches."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda.cudart import _contexts, _regions
from fakecuda.cudart._abi.functions import api
from fakecuda.cudart._abi.kinds import Pointer
from fakecuda.cudart._abi.types import Struct
from fakecuda.cudart._errors import check_flags, invalid_value
from fakecuda.cudart._graphs import capture
from fakecuda.cudart._handles import is_legacy_stream
from fakecuda.cudart._regions import Ends


def copy_now(ends: Ends) -> None:
    rt.copy(capture.uncaptured_stream(0), *ends)


def copy_later(ends: Ends, stream: int) -> None:
    rt.copy(capture.stream_for_work(stream), *ends, asynchronous=True)


@api
def cudaMemcpy(dst: int, src: int, count: int, kind: int) -> None:
    copy_now(_regions.linear_ends(dst, src, count, kind))


@api
def cudaMemcpyAsync(dst: int, src: int, count: int, kind: int, stream: int) -> None:
    copy_later(_regions.linear_ends(dst, src, count, kind), stream)


def _pitched_ends(dst: int, dpitch: int, src: int, spitch: int, width: int, height: int, kind: int) -> Ends:
    destination = _regions.pitched(dst, dpitch, width, height, is_written=True)
    return _regions.checked(destination, _regions.pitched(src, spitch, width, height), kind)


@api
def cudaMemcpy2D(dst: int, dpitch: int, src: int, spitch: int, width: int, height: int, kind: int) -> None:
    copy_now(_pitched_ends(dst, dpitch, src, spitch, width, height, kind))


@api
def cudaMemcpy2DAsync(
    dst: int, dpitch: int, src: int, spitch: int, width: int, height: int, kind: int, stream: int
) -> None:
    copy_later(_pitched_ends(dst, dpitch, src, spitch, width, height, kind), stream)


@api
def cudaMemcpy3D(p: Struct) -> None:
    copy_now(_regions.box_ends(p, p.kind))


@api
def cudaMemcpy3DAsync(p: Struct, stream: int) -> None:
    copy_later(_regions.box_ends(p, p.kind), stream)


@api
def cudaMemcpyToSymbol(symbol: int, src: int, count: int, offset: int, kind: int) -> None:
    copy_now(_regions.ends_to_symbol(symbol, src, count, offset, kind))


@api
def cudaMemcpyToSymbolAsync(symbol: int, src: int, count: int, offset: int, kind: int, stream: int) -> None:
    copy_later(_regions.ends_to_symbol(symbol, src, count, offset, kind), stream)


@api
def cudaMemcpyFromSymbol(dst: int, symbol: int, count: int, offset: int, kind: int) -> None:
    copy_now(_regions.ends_from_symbol(dst, symbol, count, offset, kind))


@api
def cudaMemcpyFromSymbolAsync(dst: int, symbol: int, count: int, offset: int, kind: int, stream: int) -> None:
    copy_later(_regions.ends_from_symbol(dst, symbol, count, offset, kind), stream)


def _copy_between_devices(ends: Ends, ordinals: tuple[int, int], stream: int | None) -> None:
    for ordinal in ordinals:
        _contexts.device(ordinal)
    if stream is None:
        rt.copy(capture.uncaptured_stream(0), *ends)
    else:
        rt.copy(capture.uncaptured_stream(stream), *ends, asynchronous=True)


@api
def cudaMemcpyPeer(dst: int, dstDevice: int, src: int, srcDevice: int, count: int) -> None:
    ends = _regions.linear_ends(dst, src, count, _regions.DEVICE_TO_DEVICE)
    _copy_between_devices(ends, (dstDevice, srcDevice), None)


@api
def cudaMemcpyPeerAsync(dst: int, dstDevice: int, src: int, srcDevice: int, count: int, stream: int) -> None:
    ends = _regions.linear_ends(dst, src, count, _regions.DEVICE_TO_DEVICE)
    _copy_between_devices(ends, (dstDevice, srcDevice), stream)


@api
def cudaMemcpy3DPeer(p: Struct) -> None:
    _copy_between_devices(_regions.box_ends(p, _regions.DEVICE_TO_DEVICE), (p.dstDevice, p.srcDevice), None)


@api
def cudaMemcpy3DPeerAsync(p: Struct, stream: int) -> None:
    _copy_between_devices(_regions.box_ends(p, _regions.DEVICE_TO_DEVICE), (p.dstDevice, p.srcDevice), stream)


@api
def cudaMemcpyBatchAsync(
    dsts: Pointer,
    srcs: Pointer,
    sizes: Pointer,
    count: int,
    attrs: Pointer,
    attrsIdxs: Pointer,
    numAttrs: int,
    stream: int,
) -> None:
    if not (dsts and srcs and sizes and attrs and attrsIdxs and 0 < numAttrs <= count):
        raise invalid_value("a batch needs at least one copy and one set of attributes, and no array may be null")
    _check_access_orders(attrs.read(numAttrs))
    copies = zip(dsts.read(count), srcs.read(count), sizes.read(count), strict=True)
    _copy_batch([_regions.linear_ends(*copy, _regions.DEFAULT) for copy in copies], stream)


@api
def cudaMemcpy3DBatchAsync(numOps: int, opList: Pointer, flags: int, stream: int) -> None:
    check_flags(flags, 0)
    if not (numOps and opList):
        raise invalid_value("a batch needs at least one copy")
    _check_access_orders(opList.read(numOps))
    _copy_batch([_regions.batched_box_ends(copy) for copy in opList.read(numOps)], stream)


def _check_access_orders(descriptions: list[Struct]) -> None:
    if not all(description.srcAccessOrder in (1, 2, 3) for description in descriptions):
        raise invalid_value("srcAccessOrder must be set, to cudaMemcpySrcAccessOrderStream for example")


def _copy_batch(copies: list[Ends], stream: int) -> None:
    if is_legacy_stream(stream):
        raise invalid_value("a batch cannot go to the default stream")
    for ends in copies:
        copy_later(ends, stream)
