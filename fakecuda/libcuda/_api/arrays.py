"""CUDA arrays, and the one-dimensional copies that reach them."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Struct
from fakecuda._runtime.errors import invalid_value, unsupported
from fakecuda._runtime.memory.transfers import Direction
from fakecuda._runtime.textures.arrays import (
    Array,
    ChannelFormat,
    MipmappedArray,
    TexelFormat,
    find_array,
    find_mipmapped_array,
)
from fakecuda.libcuda._handles import find_stream, usable_context
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types


def texel_format(channel: Any, channels: int) -> TexelFormat:
    if isinstance(channel, types.CUarray_format) and channel not in set(ChannelFormat):
        raise unsupported(f"the texel format {channel.name}")
    return TexelFormat(int(channel), channels)


def _shape(descriptor: Struct) -> tuple[TexelFormat, tuple[int, int, int]]:
    extent = descriptor.Width, descriptor.Height, getattr(descriptor, "Depth", 0)
    return texel_format(descriptor.Format, descriptor.NumChannels), extent


@api
def cuArrayCreate(pAllocateArray: Struct) -> int:
    return Array(usable_context(), *_shape(pAllocateArray)).handle


@api
def cuArray3DCreate(pAllocateArray: Struct) -> int:
    return Array(usable_context(), *_shape(pAllocateArray), pAllocateArray.Flags).handle


@api
def cuMipmappedArrayCreate(pMipmappedArrayDesc: Struct, numMipmapLevels: int) -> int:
    flags = pMipmappedArrayDesc.Flags
    return MipmappedArray(usable_context(), *_shape(pMipmappedArrayDesc), numMipmapLevels, flags).handle


@api
def cuMipmappedArrayGetLevel(hMipmappedArray: int, level: int) -> int:
    return find_mipmapped_array(hMipmappedArray).level(level).handle


@api
def cuArrayDestroy(hArray: int) -> None:
    find_array(hArray).free()


@api
def cuMipmappedArrayDestroy(hMipmappedArray: int) -> None:
    find_mipmapped_array(hMipmappedArray).free()


def _describe(array: Array, descriptor: Struct) -> Struct:
    descriptor.Width, descriptor.Height, _ = array.extent
    descriptor.Format, descriptor.NumChannels = array.format
    return descriptor


@api
def cuArrayGetDescriptor(hArray: int) -> Any:
    return _describe(find_array(hArray), types.CUDA_ARRAY_DESCRIPTOR())


@api
def cuArray3DGetDescriptor(hArray: int) -> Any:
    array = find_array(hArray)
    return _describe(array, types.CUDA_ARRAY3D_DESCRIPTOR(Depth=array.extent[2], Flags=array.flags))


@api
def cuArrayGetPlane(hArray: int, planeIdx: int) -> int:
    find_array(hArray)
    raise invalid_value("the array's format has no planes")


@api
def cuArrayGetSparseProperties(array: int) -> Any:
    find_array(array)
    raise invalid_value("the array is not sparse")


@api
def cuMipmappedArrayGetSparseProperties(mipmap: int) -> Any:
    find_mipmapped_array(mipmap)
    raise invalid_value("the array is not sparse")


@api
def cuArrayGetMemoryRequirements(array: int, device: int) -> Any:
    find_array(array)
    raise invalid_value("the array's mapping is not deferred")


@api
def cuMipmappedArrayGetMemoryRequirements(mipmap: int, device: int) -> Any:
    find_mipmapped_array(mipmap)
    raise invalid_value("the array's mapping is not deferred")


def _row(array: int, offset: int, size: int) -> rt.Span:
    return find_array(array).first_row(offset, size)


def _copy(destination: rt.Span, source: rt.Span, direction: int, stream: int | None = None) -> None:
    rt.copy(find_stream(stream or 0), destination, source, direction, asynchronous=stream is not None)


@api
def cuMemcpyHtoA(dstArray: int, dstOffset: int, srcHost: int, ByteCount: int) -> None:
    _copy(_row(dstArray, dstOffset, ByteCount), rt.Span(srcHost, ByteCount), Direction.HOST_TO_DEVICE)


@api
def cuMemcpyHtoAAsync(dstArray: int, dstOffset: int, srcHost: int, ByteCount: int, hStream: int) -> None:
    _copy(_row(dstArray, dstOffset, ByteCount), rt.Span(srcHost, ByteCount), Direction.HOST_TO_DEVICE, hStream)


@api
def cuMemcpyAtoH(dstHost: int, srcArray: int, srcOffset: int, ByteCount: int) -> None:
    _copy(rt.Span(dstHost, ByteCount), _row(srcArray, srcOffset, ByteCount), Direction.DEVICE_TO_HOST)


@api
def cuMemcpyAtoHAsync(dstHost: int, srcArray: int, srcOffset: int, ByteCount: int, hStream: int) -> None:
    _copy(rt.Span(dstHost, ByteCount), _row(srcArray, srcOffset, ByteCount), Direction.DEVICE_TO_HOST, hStream)


@api
def cuMemcpyDtoA(dstArray: int, dstOffset: int, srcDevice: int, ByteCount: int) -> None:
    _copy(_row(dstArray, dstOffset, ByteCount), rt.Span(srcDevice, ByteCount), Direction.DEVICE_TO_DEVICE)


@api
def cuMemcpyAtoD(dstDevice: int, srcArray: int, srcOffset: int, ByteCount: int) -> None:
    _copy(rt.Span(dstDevice, ByteCount), _row(srcArray, srcOffset, ByteCount), Direction.DEVICE_TO_DEVICE)


@api
def cuMemcpyAtoA(dstArray: int, dstOffset: int, srcArray: int, srcOffset: int, ByteCount: int) -> None:
    _copy(_row(dstArray, dstOffset, ByteCount), _row(srcArray, srcOffset, ByteCount), Direction.DEVICE_TO_DEVICE)
