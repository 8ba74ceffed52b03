"""The structs of kernel, copy and batch nodes as operations, and back."""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Struct
from fakecuda._cuda_abi import nodes
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._runtime.code.arguments import pack_either
from fakecuda._runtime.graphs import operations
from fakecuda._runtime.graphs.descriptions import CopyDescription, CopyEnd, MemoryType
from fakecuda._runtime.graphs.edges import NodeType
from fakecuda._runtime.graphs.graph import Operation
from fakecuda.libcuda._api.stream_values import read_batch, write_step
from fakecuda.libcuda._handles import context_or_current, find_context, find_function
from fakecuda.libcuda._regions import box_ends
from fakecuda.libcuda._types import types

_SHAPE_FIELDS = [f"{what}Dim{axis}" for what in ("grid", "block") for axis in "XYZ"]
_ORIGIN_FIELDS = ("XInBytes", "Y", "Z")
_START_FIELDS: dict[int, str] = {MemoryType.HOST: "Host", MemoryType.ARRAY: "Array"}  # the others are in "Device"


def kernel(parameters: Struct) -> Operation:
    """The first version of the struct has no `kern` or `ctx`."""
    handle, context = parameters.func or getattr(parameters, "kern", 0), getattr(parameters, "ctx", 0)
    found = find_function(handle, find_context(context) if context and not parameters.func else None)
    arguments = pack_either(found, parameters.kernelParams, parameters.extra)
    grid = parameters.gridDimX, parameters.gridDimY, parameters.gridDimZ
    block = parameters.blockDimX, parameters.blockDimY, parameters.blockDimZ
    return operations.KernelOperation(rt.KernelLaunch(found, grid, block, arguments, parameters.sharedMemBytes))


def describe_kernel(node: int) -> Any:
    launch, arguments = nodes.launch_of(node)
    return types.CUDA_KERNEL_NODE_PARAMS(
        func=launch.kernel.handle,
        ctx=launch.kernel.module.context.handle,
        sharedMemBytes=launch.dynamic_shared,
        kernelParams=arguments,
        **dict(zip(_SHAPE_FIELDS, (*launch.grid, *launch.block), strict=True)),
    )


def copy(box: Struct, context: int = 0) -> Operation:
    context_or_current(context).check()
    description = CopyDescription(_end(box, "dst"), _end(box, "src"), (box.WidthInBytes, box.Height, box.Depth))
    return operations.CopyOperation.described(*box_ends(box), description)


def _end(box: Struct, side: str) -> CopyEnd:
    memory_type = getattr(box, f"{side}MemoryType")
    fields = (_START_FIELDS.get(memory_type, "Device"), *_ORIGIN_FIELDS, "Pitch", "Height")
    start, x, y, z, pitch, height = (int(getattr(box, side + field)) for field in fields)
    return CopyEnd(memory_type, start, (x, y, z), pitch, height)


def describe_copy(description: CopyDescription) -> Any:
    box = types.CUDA_MEMCPY3D()
    box.WidthInBytes, box.Height, box.Depth = description.extent
    for side, end in (("dst", description.destination), ("src", description.source)):
        fields = ("MemoryType", _START_FIELDS.get(end.memory_type, "Device"), *_ORIGIN_FIELDS, "Pitch", "Height")
        for field, value in zip(fields, (end.memory_type, end.start, *end.origin, end.pitch, end.height), strict=True):
            setattr(box, side + field, value)
    return box


def fill(parameters: Struct, context: int = 0) -> Operation:
    context_or_current(context).check()
    return nodes.fill(parameters)


def batch(parameters: Struct) -> Operation:
    if not parameters.ctx:
        raise rt.invalid_value("the context is null")
    context = find_context(parameters.ctx)
    check_flags(parameters.flags, 0)
    return operations.BatchOperation(context, read_batch(parameters.paramArray, parameters.count))


def describe_batch(operation: operations.BatchOperation) -> Any:
    count = len(operation.steps)
    array = operation.lend("steps", types.CUstreamBatchMemOpParams * count)
    for entry, step in zip(array, operation.steps, strict=True):
        write_step(entry, step)
    return types.CUDA_BATCH_MEM_OP_NODE_PARAMS(ctx=operation.context, count=count, paramArray=ctypes.addressof(array))


MAKERS: nodes.Makers = {
    **nodes.COMMON_MAKERS,
    NodeType.KERNEL.value: lambda union: kernel(union.kernel),
    NodeType.MEMCPY.value: lambda union: copy(union.memcpy.copyParams, union.memcpy.copyCtx),
    NodeType.BATCH_MEM_OP.value: lambda union: batch(union.memOp),
}
