"""A node's parameters as the API's structs, and the operation that they describe."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Struct
from fakecuda._cuda_abi import nodes
from fakecuda._runtime.code.arguments import pack_either
from fakecuda._runtime.graphs import operations
from fakecuda._runtime.graphs.descriptions import CopyDescription, CopyEnd, MemoryType, memory_types
from fakecuda._runtime.graphs.edges import NodeType
from fakecuda._runtime.graphs.graph import Operation
from fakecuda._runtime.memory.batches import common_texel_size
from fakecuda._runtime.state import handles
from fakecuda._runtime.textures.arrays import find_array
from fakecuda.cudart import _contexts, _images, _regions
from fakecuda.cudart._api.launches import shape, sizes_of
from fakecuda.cudart._types import types


def kernel(parameters: Struct) -> Operation:
    context = _contexts.usable_context()
    found = handles.get(rt.Kernel, parameters.func) or _images.find_kernel(parameters.func, context)
    arguments = pack_either(found, parameters.kernelParams, parameters.extra, sizes_of(parameters.kernelParams))
    grid, block = shape(parameters.gridDim), shape(parameters.blockDim)
    return operations.KernelOperation(rt.KernelLaunch(found, grid, block, arguments, parameters.sharedMemBytes))


def linear_copy(ends: _regions.Ends) -> Operation:
    return operations.CopyOperation.described(*ends)


def box_copy(parameters: Struct) -> Operation:
    ends = _regions.box_ends(parameters, parameters.kind)
    return operations.CopyOperation.described(*ends, _read_copy(parameters) if ends[1].size else None)


def _texel_size(arrays: Iterable[int]) -> int:
    """Where an array takes part, a cudaMemcpy3DParms counts its texels and not bytes."""
    return common_texel_size(find_array(array) for array in arrays if array)


def _read_copy(copy: Struct) -> CopyDescription:
    texel, (to, origin) = _texel_size((copy.dstArray, copy.srcArray)), memory_types(copy.kind)

    def end(array: int, rows: Struct, at: Struct, memory_type: int) -> CopyEnd:
        if array:
            return CopyEnd(MemoryType.ARRAY, int(array), (at.x * texel, at.y, at.z))
        return CopyEnd(memory_type, int(rows.ptr), (at.x, at.y, at.z), rows.pitch, rows.ysize, rows.xsize)

    return CopyDescription(
        end(copy.dstArray, copy.dstPtr, copy.dstPos, to),
        end(copy.srcArray, copy.srcPtr, copy.srcPos, origin),
        (copy.extent.width * texel, copy.extent.height, copy.extent.depth),
    )


def describe_copy(description: CopyDescription) -> Any:
    ends, (width, height, depth) = {"dst": description.destination, "src": description.source}, description.extent
    texel = _texel_size(end.start for end in ends.values() if end.memory_type == MemoryType.ARRAY)
    extent = types.cudaExtent(width=width // texel, height=height, depth=depth)
    copy = types.cudaMemcpy3DParms(extent=extent, kind=description.direction)
    for side, end in ends.items():
        x, y, z = end.origin
        if end.memory_type == MemoryType.ARRAY:
            x //= texel
            setattr(copy, f"{side}Array", end.start)
        else:
            rows = types.cudaPitchedPtr(ptr=end.start, pitch=end.pitch, xsize=end.width, ysize=end.height)
            setattr(copy, f"{side}Ptr", rows)
        setattr(copy, f"{side}Pos", types.cudaPos(x=x, y=y, z=z))
    return copy


def describe_kernel(node: int) -> Any:
    """A kernel that the program has never named to this API goes by the driver's handle."""
    launch, arguments = nodes.launch_of(node)
    return types.cudaKernelNodeParams(
        func=launch.kernel.alias or launch.kernel.handle,
        gridDim=launch.grid,
        blockDim=launch.block,
        sharedMemBytes=launch.dynamic_shared,
        kernelParams=arguments,
    )


MAKERS: nodes.Makers = {
    **nodes.COMMON_MAKERS,
    NodeType.KERNEL.value: lambda union: kernel(union.kernel),
    NodeType.MEMCPY.value: lambda union: box_copy(union.memcpy.copyParams),
}
