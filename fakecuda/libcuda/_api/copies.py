"""Copies: linear, pitched, between contexts and in batches."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._abi import OptionalOutput, Pointer, Struct
from fakecuda._cuda_abi import memory
from fakecuda._runtime.memory.batches import copy_batch
from fakecuda._runtime.memory.transfers import Direction, copy_peer
from fakecuda.libcuda._handles import find_context, find_stream
from fakecuda.libcuda._library import api
from fakecuda.libcuda._regions import box_ends

_NO_COPY = (1 << 64) - 1  # as the index of the one that failed


def _copy(destination: int, source: int, size: int, direction: int, stream: int | None = None) -> None:
    ends = rt.Span(destination, size), rt.Span(source, size)
    rt.copy(find_stream(stream or 0), *ends, direction, asynchronous=stream is not None)


def _copy_box(copy: Struct, stream: int | None = None) -> None:
    rt.copy(find_stream(stream or 0), *box_ends(copy), asynchronous=stream is not None)


def _copy_to_peer(destination: int, source: int, size: int, contexts: tuple[int, int], stream: int | None) -> None:
    found = find_stream(stream or 0)
    for context in filter(None, contexts if size else ()):
        find_context(context).check()
    copy_peer(found, rt.Span(destination, size), rt.Span(source, size), asynchronous=stream is not None)


@api
def cuMemcpy(dst: int, src: int, ByteCount: int) -> None:
    _copy(dst, src, ByteCount, Direction.DEFAULT)


@api
def cuMemcpyAsync(dst: int, src: int, ByteCount: int, hStream: int) -> None:
    _copy(dst, src, ByteCount, Direction.DEFAULT, hStream)


@api
def cuMemcpyHtoD(dstDevice: int, srcHost: int, ByteCount: int) -> None:
    _copy(dstDevice, srcHost, ByteCount, Direction.HOST_TO_DEVICE)


@api
def cuMemcpyHtoDAsync(dstDevice: int, srcHost: int, ByteCount: int, hStream: int) -> None:
    _copy(dstDevice, srcHost, ByteCount, Direction.HOST_TO_DEVICE, hStream)


@api
def cuMemcpyDtoH(dstHost: int, srcDevice: int, ByteCount: int) -> None:
    _copy(dstHost, srcDevice, ByteCount, Direction.DEVICE_TO_HOST)


@api
def cuMemcpyDtoHAsync(dstHost: int, srcDevice: int, ByteCount: int, hStream: int) -> None:
    _copy(dstHost, srcDevice, ByteCount, Direction.DEVICE_TO_HOST, hStream)


@api
def cuMemcpyDtoD(dstDevice: int, srcDevice: int, ByteCount: int) -> None:
    _copy(dstDevice, srcDevice, ByteCount, Direction.DEVICE_TO_DEVICE)


@api
def cuMemcpyDtoDAsync(dstDevice: int, srcDevice: int, ByteCount: int, hStream: int) -> None:
    _copy(dstDevice, srcDevice, ByteCount, Direction.DEVICE_TO_DEVICE, hStream)


@api
def cuMemcpy2D(pCopy: Struct) -> None:
    _copy_box(pCopy)


@api
def cuMemcpy2DUnaligned(pCopy: Struct) -> None:
    _copy_box(pCopy)


@api
def cuMemcpy2DAsync(pCopy: Struct, hStream: int) -> None:
    _copy_box(pCopy, hStream)


@api
def cuMemcpy3D(pCopy: Struct) -> None:
    _copy_box(pCopy)


@api
def cuMemcpy3DAsync(pCopy: Struct, hStream: int) -> None:
    _copy_box(pCopy, hStream)


@api
def cuMemcpyPeer(dstDevice: int, dstContext: int, srcDevice: int, srcContext: int, ByteCount: int) -> None:
    _copy_to_peer(dstDevice, srcDevice, ByteCount, (dstContext, srcContext), None)


@api
def cuMemcpyPeerAsync(
    dstDevice: int, dstContext: int, srcDevice: int, srcContext: int, ByteCount: int, hStream: int
) -> None:
    _copy_to_peer(dstDevice, srcDevice, ByteCount, (dstContext, srcContext), hStream)


@api
def cuMemcpy3DPeer(pCopy: Struct) -> None:
    copy_peer(find_stream(0), *box_ends(pCopy))


@api
def cuMemcpy3DPeerAsync(pCopy: Struct, hStream: int) -> None:
    copy_peer(find_stream(hStream), *box_ends(pCopy), asynchronous=True)


@api
def cuMemcpyBatchAsync(
    dsts: Pointer,
    srcs: Pointer,
    sizes: Pointer,
    count: int,
    attrs: Pointer,
    attrsIdxs: Pointer,
    numAttrs: int,
    hStream: int,
) -> None:
    copy_batch(find_stream(hStream), memory.read_copies(dsts, srcs, sizes, count, attrs, attrsIdxs, numAttrs))


@api
def cuMemcpyBatchAsync_v1(
    dsts: Pointer,
    srcs: Pointer,
    sizes: Pointer,
    count: int,
    attrs: Pointer,
    attrIdxs: Pointer,
    numAttrs: int,
    hStream: int,
) -> OptionalOutput:
    cuMemcpyBatchAsync(dsts, srcs, sizes, count, attrs, attrIdxs, numAttrs, hStream)
    return _NO_COPY


@api
def cuMemcpy3DBatchAsync(numOps: int, opList: Pointer, flags: int, hStream: int) -> None:
    copy_batch(find_stream(hStream), memory.read_box_copies(opList, numOps, flags))


@api
def cuMemcpy3DBatchAsync_v1(numParams: int, opList: Pointer, flags: int, hStream: int) -> OptionalOutput:
    cuMemcpy3DBatchAsync(numParams, opList, flags, hStream)
    return _NO_COPY
