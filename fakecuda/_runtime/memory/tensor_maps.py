"""Encodes tensor maps, and refuses those that the driver refuses."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from fakecuda._ptx.tensor_maps import MAP_BYTES, MAX_RANK, Element, TensorMap
from fakecuda._runtime.context.current import current_context
from fakecuda._runtime.context.features import require_architecture
from fakecuda._runtime.errors import invalid_value
from fakecuda._settings import settings

# In the order of CUtensorMapDataType. The packed types that follow came with sm_100.
_ELEMENTS = [*list(Element)[:8], Element.F64, Element.BF16, Element.F32_FTZ, Element.TF32, Element.TF32_FTZ]
_CHUNK, _INTERLEAVE_32B, _ADDRESS_BITS, _STRIDE_BITS = 16, 2, 57, 40


class Tensor(NamedTuple):
    """What both kinds of map have. The enumerations are the driver's numbers."""

    data_type: int
    address: int
    sizes: Sequence[int]
    strides: Sequence[int]
    element_strides: Sequence[int]
    interleave: int
    swizzle: int
    promotion: int
    fill: int


def _check_range(what: str, values: Sequence[int], least: int, most: int) -> None:
    for value in values:
        if not least <= value <= most:
            raise invalid_value(f"{what} must be from {least} to {most}, and is {int(value)}")


def check_rank(rank: int, least: int = 1) -> None:
    current_context()
    require_architecture(settings.device, 90, "tensor maps")
    _check_range("the rank", [rank], least, MAX_RANK)


def _check_address(address: int, alignment: int) -> None:
    if address % alignment or address >> _ADDRESS_BITS:
        raise invalid_value(f"{address:#x} is not an address that is a multiple of {alignment}")


def _start_map(tensor: Tensor, row: int, elements: int) -> TensorMap:
    """`row` and `elements` are the counts in a row of the box, and in all of it."""
    _check_range("the data type", [tensor.data_type], 0, len(_ELEMENTS) - 1)
    _check_range("the interleave", [tensor.interleave], 0, _INTERLEAVE_32B if len(tensor.sizes) >= 3 else 0)
    _check_range("the swizzle", [tensor.swizzle], 0, 3)
    _check_range("the L2 promotion", [tensor.promotion], 0, 3)
    _check_range("a dimension", tensor.sizes, 1, 1 << 32)
    _check_range("a stride", tensor.strides, 0, (1 << _STRIDE_BITS) - 1)
    element, alignment = _ELEMENTS[tensor.data_type], 32 if tensor.interleave == _INTERLEAVE_32B else _CHUNK
    _check_range(f"the fill of a tensor of {element.name}", [tensor.fill], 0, int(element.is_float))
    _check_address(tensor.address, alignment)
    if any(stride % alignment for stride in tensor.strides):
        raise invalid_value(f"the strides {list(tensor.strides)} are not all multiples of {alignment} bytes")
    row_bytes, span = row * element.size, _CHUNK << tensor.swizzle
    if row_bytes % _CHUNK:
        raise invalid_value(f"a row of the box has {row_bytes} bytes, which is no multiple of {_CHUNK}")
    if tensor.swizzle and not tensor.interleave and row_bytes > span:
        raise invalid_value(f"a row of the box has {row_bytes} bytes, and the swizzle spans {span}")
    most_bytes = settings.device["MAX_SHARED_MEMORY_PER_MULTIPROCESSOR"]
    _check_range("the box's bytes", [elements * element.size], 0, most_bytes)
    return TensorMap(
        address=tensor.address,
        last_axis=len(tensor.sizes) - 1,
        element=element,
        interleave=tensor.interleave,
        swizzle=tensor.swizzle,
        fills_with_nan=tensor.fill,
        strides=tuple(tensor.strides),
        last_indices=_less_one(tensor.sizes),
        skipped=_less_one(tensor.element_strides),
    )


def _less_one(counts: Sequence[int]) -> tuple[int, ...]:
    return tuple(count - 1 for count in counts)


def encode_tiled(tensor: Tensor, box: Sequence[int]) -> bytes:
    _check_range("a dimension of the box", box, 1, 256)
    _check_range("an element stride", tensor.element_strides, 1, 8)
    elements = math.prod(length // step for length, step in zip(box, tensor.element_strides, strict=True))
    encoded = _start_map(tensor, box[0], elements)
    encoded.last_in_box = _less_one(box)
    return bytes(encoded).ljust(MAP_BYTES, b"\0")


def encode_im2col(tensor: Tensor, lower: Sequence[int], upper: Sequence[int], channels: int, pixels: int) -> bytes:
    _check_range("the count of channels", [channels], 1, 256)
    _check_range("the count of pixels", [pixels], 1, 1024)
    _check_range("an element stride", tensor.element_strides, 1, 8)
    reach = 1 << 16 // len(lower) - 1
    _check_range("a corner", [*lower, *upper], -reach, reach - 1)
    extents = zip(tensor.sizes[not tensor.interleave :], lower, upper, strict=False)
    _check_range("a side of the bounding box", [size + high - low for size, low, high in extents], 1, (1 << 31) - 1)
    encoded = _start_map(tensor, channels, channels * pixels)
    encoded.is_im2col, encoded.last_in_box, encoded.last_pixel = True, (channels - 1,), pixels - 1
    encoded.lower_corner, encoded.upper_corner = tuple(lower), tuple(upper)
    return bytes(encoded).ljust(MAP_BYTES, b"\0")


def replace_address(map_address: int, address: int) -> None:
    check_rank(1)
    if not address:
        raise invalid_value("the tensor's address is null")
    _check_address(address, _CHUNK)
    TensorMap.from_address(map_address).address = address
