"""The bytes that each form of copy names, checked against its direction. Streams and graphs share these."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import BufferAddress, Struct
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.textures import arrays
from fakecuda.cudart import _contexts, _images
from fakecuda.cudart._errors import check_member
from fakecuda.cudart._types import types

Ends = tuple[rt.Span, rt.Span]  # destination, source
NOTHING: Ends = rt.Span(0, 0), rt.Span(0, 0)  # an empty copy succeeds whatever else it is given
HOST_TO_HOST, HOST_TO_DEVICE, DEVICE_TO_HOST, DEVICE_TO_DEVICE, DEFAULT = range(5)  # cudaMemcpyKind
INTO_DEVICE = (HOST_TO_DEVICE, DEVICE_TO_DEVICE, DEFAULT)
FROM_DEVICE = (DEVICE_TO_HOST, DEVICE_TO_DEVICE, DEFAULT)


def check_direction(kind: int, allowed: tuple[int, ...] | range = range(5)) -> None:
    if kind not in allowed:
        raise CudaError(Code.INVALID_MEMCPY_DIRECTION, f"{getattr(kind, 'name', kind)} does not fit this copy")


def checked(destination: rt.Span, source: rt.Span, kind: int) -> Ends:
    """An end that `kind` puts on the device must be memory that the device can reach."""
    if source.size:
        profile = _contexts.usable_context().device.profile
        check_direction(kind, range(DEFAULT + profile["UNIFIED_ADDRESSING"]))  # without it a pointer tells nothing
        if kind in (HOST_TO_DEVICE, DEVICE_TO_DEVICE):
            rt.require(destination)
        if kind in (DEVICE_TO_HOST, DEVICE_TO_DEVICE):
            rt.require(source)
    return destination, source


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
    elif height and 0 < pitch < width:
        raise invalid_value(f"a row of {width} bytes does not fit in a pitch of {pitch}")
    return _within_buffer(pointer, rt.Span.box(int(pointer), width, height, pitch), is_written)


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


def find_array(handle: int) -> arrays.Array:
    array = arrays.find(handle)
    if not isinstance(array, arrays.Array):
        raise CudaError(Code.INVALID_HANDLE, "a mipmapped array was given for one of its levels")
    return array


def pitched_box(pointer: Struct, position: Any, extent: arrays.Extent, texel: int = 1) -> rt.Span:
    """`extent` and the position count bytes, rows and slices. A pitch that is never stepped over may be 0."""
    width, height, depth = extent
    if height > 1 or depth > 1:
        _check_pitch(width // texel, pointer.pitch)  # NVIDIA's runtime leaves the rest to the next check
    if depth > 1 and height > pointer.ysize:
        raise CudaError(Code.INVALID_PITCH_VALUE, f"{height} rows do not fit in slices of {pointer.ysize}")
    if 0 < pointer.pitch < position.x + width or 0 < pointer.ysize < position.y + height:
        raise invalid_value("from its position, the box reaches past the end of a row or of a slice")
    address = pointer.ptr + position.x + pointer.pitch * (position.y + pointer.ysize * position.z)
    return rt.Span.box(address, width, height, pointer.pitch, depth, pointer.pitch * pointer.ysize)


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
    texel_sizes = {find_array(array).format.size for array, _, _ in sides if array} or {1}
    if len(texel_sizes) > 1:
        raise invalid_value("the arrays have texels of different sizes")
    texel = texel_sizes.pop()
    extent = (parameters.extent.width * texel, parameters.extent.height, parameters.extent.depth)
    spans = []
    for array, pointer, position in sides:
        if array:
            spans.append(find_array(array).box((position.x * texel, position.y, position.z), extent))
        else:
            spans.append(pitched_box(pointer, position, extent, texel))
    return checked(spans[0], spans[1], kind)


def batched_box_ends(copy: Struct) -> Ends:
    """Of a cudaMemcpy3DBatchOp, whose rows count texels if an array takes part, and are packed if their length is 0."""
    operands = {"src": copy.src, "dst": copy.dst}
    for operand in operands.values():
        check_member(operand.type, types.cudaMemcpy3DOperandType)
    is_array = types.cudaMemcpy3DOperandType.cudaMemcpyOperandTypeArray
    texels = (find_array(each.op.array.array).format.size for each in operands.values() if each.type == is_array)
    texel, extent = next(texels, 1), copy.extent
    fields: dict[str, Any] = {}
    for end, operand in operands.items():
        array, rows = operand.op.array, operand.op.ptr
        if operand.type == is_array:
            position = types.cudaPos(x=array.offset.x, y=array.offset.y, z=array.offset.z)
            fields |= {f"{end}Array": array.array, f"{end}Pos": position}
        else:
            pitch, height = texel * (rows.rowLength or extent.width), rows.layerHeight or extent.height
            if pitch < texel * extent.width or height < extent.height:
                raise invalid_value(f"the rows or the layers of {end} are shorter than the extent")
            fields[f"{end}Ptr"] = types.cudaPitchedPtr(ptr=rows.ptr, pitch=pitch, ysize=height)
    return box_ends(types.cudaMemcpy3DParms(extent=extent, **fields), DEFAULT)
