"""The bytes that the structs of 2D and 3D copies name."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._abi import Struct
from fakecuda._runtime import invalid_value
from fakecuda._runtime.memory.spans import Extent, PitchedPointer
from fakecuda._runtime.memory.transfers import Direction
from fakecuda._runtime.textures.arrays import find_array

Ends = tuple[rt.Span, rt.Span, int]  # destination, source and direction
HOST, DEVICE, ARRAY, UNIFIED = range(1, 5)  # a CUmemorytype


def box_ends(copy: Struct) -> Ends:
    """Of a CUDA_MEMCPY2D, a CUDA_MEMCPY3D or a CUDA_MEMCPY3D_PEER. An empty copy succeeds whatever else it has."""
    extent = copy.WidthInBytes, copy.Height, getattr(copy, "Depth", 1)
    if not all(extent):
        return rt.Span(0, 0), rt.Span(0, 0), Direction.DEFAULT
    direction = Direction.between(copy.srcMemoryType in (DEVICE, ARRAY), copy.dstMemoryType in (DEVICE, ARRAY))
    return _end(copy, "dst", extent), _end(copy, "src", extent), direction


def _end(copy: Struct, side: str, extent: Extent) -> rt.Span:
    def field(name: str) -> int:
        return int(getattr(copy, side + name, 0))  # a 2D copy has nothing about slices

    origin, memory_type = (field("XInBytes"), field("Y"), field("Z")), field("MemoryType")
    if memory_type == ARRAY:
        if not field("Array"):
            raise invalid_value(f"{side}Array is null")
        return find_array(field("Array")).box(origin, extent)
    if memory_type not in (HOST, DEVICE, UNIFIED):
        raise invalid_value(f"{side}MemoryType is {memory_type}, which is not a CUmemorytype")
    address = field("Host" if memory_type == HOST else "Device")
    return PitchedPointer(address, field("Pitch"), field("Height")).box(origin, extent)
