"""Tensor maps."""

from __future__ import annotations

from fakecuda._abi import Pointer, Struct
from fakecuda._runtime.errors import invalid_value
from fakecuda._runtime.memory import tensor_maps
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types


def _numbers(array: Pointer, count: int) -> list[int]:
    if count and not array:
        raise invalid_value("an array of the tensor map's dimensions, strides or corners is null")
    return list(map(int, array.read(count)))


@api
def cuTensorMapEncodeTiled(
    tensorDataType: int,
    tensorRank: int,
    globalAddress: int | None,
    globalDim: Pointer,
    globalStrides: Pointer,
    boxDim: Pointer,
    elementStrides: Pointer,
    interleave: int,
    swizzle: int,
    l2Promotion: int,
    oobFill: int,
) -> Struct:
    tensor_maps.check_rank(rank := int(tensorRank))
    shape = _numbers(globalDim, rank), _numbers(globalStrides, rank - 1), _numbers(elementStrides, rank)
    tensor = tensor_maps.Tensor(tensorDataType, globalAddress or 0, *shape, interleave, swizzle, l2Promotion, oobFill)
    encoded: Struct = types.CUtensorMap.from_buffer_copy(tensor_maps.encode_tiled(tensor, _numbers(boxDim, rank)))
    return encoded


@api
def cuTensorMapEncodeIm2col(
    tensorDataType: int,
    tensorRank: int,
    globalAddress: int | None,
    globalDim: Pointer,
    globalStrides: Pointer,
    pixelBoxLowerCorner: Pointer,
    pixelBoxUpperCorner: Pointer,
    channelsPerPixel: int,
    pixelsPerColumn: int,
    elementStrides: Pointer,
    interleave: int,
    swizzle: int,
    l2Promotion: int,
    oobFill: int,
) -> Struct:
    tensor_maps.check_rank(rank := int(tensorRank), least=3)
    shape = _numbers(globalDim, rank), _numbers(globalStrides, rank - 1), _numbers(elementStrides, rank)
    tensor = tensor_maps.Tensor(tensorDataType, globalAddress or 0, *shape, interleave, swizzle, l2Promotion, oobFill)
    lower, upper = _numbers(pixelBoxLowerCorner, rank - 2), _numbers(pixelBoxUpperCorner, rank - 2)
    contents = tensor_maps.encode_im2col(tensor, lower, upper, int(channelsPerPixel), int(pixelsPerColumn))
    encoded: Struct = types.CUtensorMap.from_buffer_copy(contents)
    return encoded


@api
def cuTensorMapReplaceAddress(tensorMap: Pointer, globalAddress: int | None) -> None:
    if not tensorMap:
        raise invalid_value("tensorMap is null")
    tensor_maps.replace_address(tensorMap, globalAddress or 0)
