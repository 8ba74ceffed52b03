"""CUDA arrays, and the one- and two-dimensional copies that reach them."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Struct
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._cuda_abi.memory import null_on_failure
from fakecuda._runtime.errors import invalid_value
from fakecuda._runtime.memory.transfers import Direction
from fakecuda._runtime.textures import arrays
from fakecuda._runtime.textures.arrays import find_array, find_mipmapped_array
from fakecuda.cudart import _contexts, _formats, _regions
from fakecuda.cudart._api.copies import copy_later, copy_now
from fakecuda.cudart._library import api
from fakecuda.cudart._regions import Ends
from fakecuda.cudart._types import types


@api
def cudaCreateChannelDesc(x: int, y: int, z: int, w: int, f: int) -> Any:
    return types.cudaChannelFormatDesc(x=x, y=y, z=z, w=w, f=f)


@api
def cudaMallocArray(desc: Struct, width: int, height: int, flags: int) -> int:
    with null_on_failure():
        check_flags(flags, ~(types.cudaArrayLayered | types.cudaArrayCubemap))
    return cudaMalloc3DArray(desc, types.cudaExtent(width=width, height=height), flags)


@api
def cudaMalloc3DArray(desc: Struct, extent: Struct, flags: int) -> int:
    size = (extent.width, extent.height, extent.depth)
    with null_on_failure():
        return arrays.Array(_contexts.usable_context(), _formats.texel_format(desc), size, flags).handle


@api
def cudaMallocMipmappedArray(desc: Struct, extent: Struct, numLevels: int, flags: int) -> int:
    size = (extent.width, extent.height, extent.depth)
    with null_on_failure():
        return arrays.MipmappedArray(
            _contexts.usable_context(), _formats.texel_format(desc), size, numLevels, flags
        ).handle


@api
def cudaGetMipmappedArrayLevel(mipmappedArray: int, level: int) -> int:
    return find_mipmapped_array(mipmappedArray).level(level).handle


@api
def cudaFreeArray(array: int) -> None:
    if array:
        find_array(array).free()


@api
def cudaFreeMipmappedArray(mipmappedArray: int) -> None:
    if mipmappedArray:
        find_mipmapped_array(mipmappedArray).free()


@api
def cudaGetChannelDesc(array: int) -> Any:
    return _formats.describe(find_array(array).format)


@api
def cudaArrayGetInfo(array: int) -> tuple[Any, Any, int]:
    found = find_array(array)
    width, height, depth = found.extent
    return _formats.describe(found.format), types.cudaExtent(width=width, height=height, depth=depth), found.flags


@api
def cudaArrayGetPlane(hArray: int, planeIdx: int) -> int:
    find_array(hArray)
    raise invalid_value("the array's format has no planes")


@api
def cudaArrayGetSparseProperties(array: int) -> Any:
    find_array(array)
    raise invalid_value("the array is not sparse")


@api
def cudaMipmappedArrayGetSparseProperties(mipmap: int) -> Any:
    find_mipmapped_array(mipmap)
    raise invalid_value("the array is not sparse")


@api
def cudaArrayGetMemoryRequirements(array: int, device: int) -> Any:
    find_array(array)
    raise invalid_value("the array's mapping is not deferred")


@api
def cudaMipmappedArrayGetMemoryRequirements(mipmap: int, device: int) -> Any:
    find_mipmapped_array(mipmap)
    raise invalid_value("the array's mapping is not deferred")


def _window(array: int, x: int, y: int, width: int, height: int) -> rt.Span:
    return find_array(array).box((x, y, 0), (width, height, 1)) if width and height else rt.Span(0, 0)


def _run(array: int, x: int, y: int, count: int) -> rt.Span:
    """Bytes that may go on from one row to the next, within the first slice."""
    if not count:
        return rt.Span(0, 0)
    found = find_array(array)
    start = x + y * found.pitch
    if x > found.pitch or start + count > found.pitch * found.rows:
        raise invalid_value(f"{count} bytes from ({x}, {y}) reach outside {found.rows} rows of {found.pitch} bytes")
    found.check()
    return rt.Span(found.address + start, count)


def _into(array: rt.Span, source: rt.Span, kind: int) -> Ends:
    if array.size:
        _regions.check_direction(kind, _regions.INTO_DEVICE)
    return _regions.checked(array, source, kind)


def _out_of(destination: rt.Span, array: rt.Span, kind: int) -> Ends:
    if array.size:
        _regions.check_direction(kind, _regions.FROM_DEVICE)
    return _regions.checked(destination, array, kind)


def _between(destination: rt.Span, source: rt.Span, kind: int) -> Ends:
    if source.size:
        _regions.check_direction(kind, (Direction.DEVICE_TO_DEVICE, Direction.DEFAULT))
    return destination, source, kind


@api
def cudaMemcpy2DToArray(
    dst: int, wOffset: int, hOffset: int, src: int, spitch: int, width: int, height: int, kind: int
) -> None:
    source = _regions.pitched(src, spitch, width, height)
    copy_now(_into(_window(dst, wOffset, hOffset, width, height), source, kind))


@api
def cudaMemcpy2DToArrayAsync(
    dst: int, wOffset: int, hOffset: int, src: int, spitch: int, width: int, height: int, kind: int, stream: int
) -> None:
    source = _regions.pitched(src, spitch, width, height)
    copy_later(_into(_window(dst, wOffset, hOffset, width, height), source, kind), stream)


@api
def cudaMemcpy2DFromArray(
    dst: int, dpitch: int, src: int, wOffset: int, hOffset: int, width: int, height: int, kind: int
) -> None:
    destination = _regions.pitched(dst, dpitch, width, height, is_written=True)
    copy_now(_out_of(destination, _window(src, wOffset, hOffset, width, height), kind))


@api
def cudaMemcpy2DFromArrayAsync(
    dst: int, dpitch: int, src: int, wOffset: int, hOffset: int, width: int, height: int, kind: int, stream: int
) -> None:
    destination = _regions.pitched(dst, dpitch, width, height, is_written=True)
    copy_later(_out_of(destination, _window(src, wOffset, hOffset, width, height), kind), stream)


@api
def cudaMemcpy2DArrayToArray(
    dst: int,
    wOffsetDst: int,
    hOffsetDst: int,
    src: int,
    wOffsetSrc: int,
    hOffsetSrc: int,
    width: int,
    height: int,
    kind: int,
) -> None:
    destination = _window(dst, wOffsetDst, hOffsetDst, width, height)
    copy_now(_between(destination, _window(src, wOffsetSrc, hOffsetSrc, width, height), kind))


@api
def cudaMemcpyToArray(dst: int, wOffset: int, hOffset: int, src: int, count: int, kind: int) -> None:
    copy_now(_into(_run(dst, wOffset, hOffset, count), _regions.linear(src, count), kind))


@api
def cudaMemcpyToArrayAsync(dst: int, wOffset: int, hOffset: int, src: int, count: int, kind: int, stream: int) -> None:
    copy_later(_into(_run(dst, wOffset, hOffset, count), _regions.linear(src, count), kind), stream)


@api
def cudaMemcpyFromArray(dst: int, src: int, wOffset: int, hOffset: int, count: int, kind: int) -> None:
    copy_now(_out_of(_regions.linear(dst, count, is_written=True), _run(src, wOffset, hOffset, count), kind))


@api
def cudaMemcpyFromArrayAsync(
    dst: int, src: int, wOffset: int, hOffset: int, count: int, kind: int, stream: int
) -> None:
    copy_later(_out_of(_regions.linear(dst, count, is_written=True), _run(src, wOffset, hOffset, count), kind), stream)


@api
def cudaMemcpyArrayToArray(
    dst: int, wOffsetDst: int, hOffsetDst: int, src: int, wOffsetSrc: int, hOffsetSrc: int, count: int, kind: int
) -> None:
    copy_now(_between(_run(dst, wOffsetDst, hOffsetDst, count), _run(src, wOffsetSrc, hOffsetSrc, count), kind))
