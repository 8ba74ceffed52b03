"""Copies: linear, pitched, by symbol, between devices and in batches."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, Struct
from fakecuda._cuda_abi import memory
from fakecuda._runtime.memory import batches
from fakecuda._runtime.memory.transfers import Direction, copy_peer
from fakecuda.cudart import _regions
from fakecuda.cudart._handles import find_stream
from fakecuda.cudart._library import api
from fakecuda.cudart._regions import Ends


def copy_now(ends: Ends) -> None:
    rt.copy(find_stream(0), *ends)


def copy_later(ends: Ends, stream: int) -> None:
    rt.copy(find_stream(stream), *ends, asynchronous=True)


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


def _copy_between_devices(ends: Callable[[], Ends], ordinals: tuple[int, int], stream: int | None) -> None:
    for ordinal in ordinals:
        rt.device(ordinal)
    copy_peer(find_stream(stream or 0), *ends(), asynchronous=stream is not None)


def _copy_to_peer(dst: int, dstDevice: int, src: int, srcDevice: int, count: int, stream: int | None) -> None:
    if count:
        ends = partial(_regions.linear_ends, dst, src, count, Direction.DEVICE_TO_DEVICE)
        _copy_between_devices(ends, (dstDevice, srcDevice), stream)


def _copy_box_to_peer(p: Struct, stream: int | None) -> None:
    _copy_between_devices(partial(_regions.box_ends, p, Direction.DEVICE_TO_DEVICE), (p.dstDevice, p.srcDevice), stream)


@api
def cudaMemcpyPeer(dst: int, dstDevice: int, src: int, srcDevice: int, count: int) -> None:
    _copy_to_peer(dst, dstDevice, src, srcDevice, count, None)


@api
def cudaMemcpyPeerAsync(dst: int, dstDevice: int, src: int, srcDevice: int, count: int, stream: int) -> None:
    _copy_to_peer(dst, dstDevice, src, srcDevice, count, stream)


@api
def cudaMemcpy3DPeer(p: Struct) -> None:
    _copy_box_to_peer(p, None)


@api
def cudaMemcpy3DPeerAsync(p: Struct, stream: int) -> None:
    _copy_box_to_peer(p, stream)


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
    batches.copy_batch(find_stream(stream), memory.read_copies(dsts, srcs, sizes, count, attrs, attrsIdxs, numAttrs))


@api
def cudaMemcpy3DBatchAsync(numOps: int, opList: Pointer, flags: int, stream: int) -> None:
    batches.copy_batch(find_stream(stream), memory.read_box_copies(opList, numOps, flags))
