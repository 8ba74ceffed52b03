"""The bytes that each form of copy names, with the checks that NVIDIA's runtime makes before it calls its driver."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import BufferAddress, Struct
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.memory.batches import common_texel_size
from fakecuda._runtime.memory.spans import Extent, PitchedPointer
from fakecuda._runtime.memory.transfers import Direction
from fakecuda._runtime.textures.arrays import find_array
from fakecuda.cudart import _contexts, _images

Ends = tuple[rt.Span, rt.Span, int]  # destination, source and direction
NOTHING: Ends = rt.Span(0, 0), rt.Span(0, 0), Direction.DEFAULT  # an empty copy succeeds whatever else it is given
INTO_DEVICE = (Direction.HOST_TO_DEVICE, Direction.DEVICE_TO_DEVICE, Direction.DEFAULT)
FROM_DEVICE = (Direction.DEVICE_TO_HOST, Direction.DEVICE_TO_DEVICE, Direction.DEFAULT)


def check_direction(kind: int, allowed: tuple[int, ...] | range = range(5)) -> None:
    if kind not in allowed:
        raise CudaError(Code.INVALID_MEMCPY_DIRECTION, f"{getattr(kind, 'name', kind)} does not fit this copy")


def checked(destination: rt.Span, source: rt.Span, kind: int) -> Ends:
    if source.size:
        is_unified = _contexts.usable_context().device.profile["UNIFIED_ADDRESSING"]  # or a pointer tells nothing
        check_direction(kind, range(Direction.DEFAULT + is_unified))
    return destination, source, kind


def _within_buffer(pointer: int, span: rt.Span, is_written: bool) -> rt.Span:
    if isinstance(pointer, BufferAddress) and span.size:
        if span.extent > pointer.size:
            raise invalid_value(f"the copy spans {span.extent} bytes of a buffer that has {pointer.size}")
        if is_written and not pointer.is_writable:
            raise invalid_value("the destination is a read-only buffer")
    return span


def linear(pointer: int, count: int, is_written: bool = False) -> rt.Span:
    return _within_buffer(pointer, rt.Span(int(pointer), count), is_written)


def _check_pitch(width: int, pitch: int) -> None:
    if width > pitch:
        raise CudaError(Code.INVALID_PITCH_VALUE, f"rows of {width} bytes do not fit in a pitch of {pitch}")


def pitched(pointer: int, pitch: int, width: int, height: int, is_written: bool = False) -> rt.Span:
    if height > 1:
        _check_pitch(width, pitch)
    if not (width and height):
        return rt.Span(0, 0)
    return _within_buffer(pointer, PitchedPointer(int(pointer), pitch).box((0, 0, 0), (width, height, 1)), is_written)


def linear_ends(destination: int, source: int, count: int, kind: int) -> Ends:
    return checked(linear(destination, count, is_written=True), linear(source, count), kind)


def _in_symbol(symbol: int, offset: int, count: int) -> rt.Span:
    variable = _images.find_variable(symbol, _contexts.usable_context())
    if offset + count > variable.size:
        raise invalid_value(f"{count} bytes from byte {offset} reach past the end of {variable}")
    return rt.Span(variable.address + offset, count)


def ends_to_symbol(symbol: int, source: int, count: int, offset: int, kind: int) -> Ends:
    if not count:
        return NOTHING
    destination = _in_symbol(symbol, offset, count)
    check_direction(kind, INTO_DEVICE)
    return checked(destination, linear(source, count), kind)


def ends_from_symbol(destination: int, symbol: int, count: int, offset: int, kind: int) -> Ends:
    if not count:
        return NOTHING
    source = _in_symbol(symbol, offset, count)
    check_direction(kind, FROM_DEVICE)
    return checked(linear(destination, count, is_written=True), source, kind)


def _pitched_box(pointer: Struct, position: Any, extent: Extent, texel: int) -> rt.Span:
    """`extent` and the position count bytes, rows and slices. A pitch that is never stepped over may be 0."""
    width, height, depth = extent
    if height > 1 or depth > 1:
        _check_pitch(width // texel, pointer.pitch)  # NVIDIA's runtime leaves the rest to the next check
    if depth > 1 and height > pointer.ysize:
        raise CudaError(Code.INVALID_PITCH_VALUE, f"{height} rows do not fit in slices of {pointer.ysize}")
    origin = position.x, position.y, position.z
    return PitchedPointer(int(pointer.ptr), pointer.pitch, pointer.ysize).box(origin, extent)


def box_ends(parameters: Struct, kind: int) -> Ends:
    """Of a cudaMemcpy3DParms. Where an array takes part, the width counts its texels."""
    if not (parameters.extent.width and parameters.extent.height and parameters.extent.depth):
        return NOTHING
    check_direction(kind)
    sides = (
        (parameters.dstArray, parameters.dstPtr, parameters.dstPos),
        (parameters.srcArray, parameters.srcPtr, parameters.srcPos),
    )
    if any(bool(array) == bool(pointer.ptr) for array, pointer, _ in sides):
        raise invalid_value("each end of the copy needs either an array or a pointer")
    if parameters.srcArray and kind not in FROM_DEVICE:
        raise invalid_value("the source is an array, and the kind of copy puts it on the host")
    texel = common_texel_size(find_array(array) for array, _, _ in sides if array)
    extent = (parameters.extent.width * texel, parameters.extent.height, parameters.extent.depth)
    spans = []
    for array, pointer, position in sides:
        if array:
            spans.append(find_array(array).box((position.x * texel, position.y, position.z), extent))
        else:
            spans.append(_pitched_box(pointer, position, extent, texel))
    return checked(spans[0], spans[1], kind)
