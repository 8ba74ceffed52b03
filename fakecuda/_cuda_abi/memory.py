"""The locations, batches and range attributes of calls about memory."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, Scattered, Struct
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._runtime.errors import CudaError, invalid_value
from fakecuda._runtime.memory import batches, managed
from fakecuda._runtime.memory.batches import BatchedCopy
from fakecuda._runtime.memory.locations import Location
from fakecuda._runtime.textures.arrays import find_array

_WORD = 4
_POINTER_OPERAND, _ARRAY_OPERAND = 1, 2


@contextmanager
def null_on_failure() -> Iterator[None]:
    """C programs may test the pointer in place of the status."""
    try:
        yield
    except CudaError as error:
        error.outputs = (0,)
        raise


def read_location(location: Struct) -> Location:
    return Location(location.type, location.id)


def read_ranges(addresses: Pointer, sizes: Pointer, count: int, flags: int) -> list[rt.Span]:
    check_flags(flags, 0)
    if not (addresses and sizes and count):
        raise invalid_value("a batch needs at least one range, and no array may be null")
    return list(map(rt.Span, addresses.read(count), sizes.read(count)))


def prefetch_batch(stream: rt.Stream, spans: list[rt.Span], locations: Pointer, starts: Pointer, count: int) -> None:
    if not (locations and starts and 0 < count <= len(spans)):
        raise invalid_value("a batch needs a location, at most one for each range, and no array may be null")
    managed.prefetch_batch(stream, spans, list(map(read_location, locations.read(count))), starts.read(count))


def range_attribute(span: rt.Span, attribute: int, size: int) -> Any:
    if size % _WORD:
        raise invalid_value(f"an attribute has a multiple of {_WORD} bytes, not {size}")
    words = managed.range_attribute(span, attribute, size // _WORD)
    is_list = attribute == managed.RangeAttribute.ACCESSED_BY
    return (ctypes.c_int * len(words))(*words) if is_list else ctypes.c_int(words[0])


def range_attributes(span: rt.Span, attributes: Pointer, sizes: Pointer, count: int) -> Scattered:
    if not (sizes and attributes and count):
        raise invalid_value("at least one attribute must be asked for, and no array may be null")
    asked = zip(attributes.read(count), sizes.read(count), strict=True)
    return Scattered(range_attribute(span, attribute, size) for attribute, size in asked)


def read_copies(
    dsts: Pointer, srcs: Pointer, sizes: Pointer, count: int, attrs: Pointer, starts: Pointer, attribute_count: int
) -> list[BatchedCopy]:
    if not (dsts and srcs and sizes and attrs and starts and 0 < attribute_count <= count):
        raise invalid_value("a batch needs at least one copy and one set of attributes, and no array may be null")
    attributes = attrs.read(attribute_count)
    for each in attributes:
        read_location(each.srcLocHint).check_exists()
        read_location(each.dstLocHint).check_exists()
    settings = [(each.srcAccessOrder, each.flags) for each in attributes]
    spread = batches.spread(settings, starts.read(attribute_count), count)
    copies = zip(dsts.read(count), srcs.read(count), sizes.read(count), spread, strict=True)
    return [BatchedCopy(rt.Span(dst, size), rt.Span(src, size), *setting) for dst, src, size, setting in copies]


def read_box_copies(copies: Pointer, count: int, flags: int) -> list[BatchedCopy]:
    check_flags(flags, 0)
    if not (count and copies):
        raise invalid_value("a batch needs at least one copy")
    return list(map(_box_copy, copies.read(count)))


def _box_copy(copy: Struct) -> BatchedCopy:
    extent = copy.extent.width, copy.extent.height, copy.extent.depth
    return batches.batched_box(_operand(copy.dst), _operand(copy.src), extent, copy.srcAccessOrder, copy.flags)


def _operand(operand: Struct) -> batches.Operand:
    array, rows = operand.op.array, operand.op.ptr
    if operand.type == _ARRAY_OPERAND:
        return batches.ArrayOperand(find_array(array.array), (array.offset.x, array.offset.y, array.offset.z))
    if operand.type != _POINTER_OPERAND:
        raise invalid_value(f"{operand.type} is not a type of operand")
    return batches.PointerOperand(int(rows.ptr), rows.rowLength, rows.layerHeight)
