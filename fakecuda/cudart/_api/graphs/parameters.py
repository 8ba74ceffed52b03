"""A node's parameters as the API's structs, and the operation that they describe."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Struct
from fakecuda._cuda_abi.checks import check_member
from fakecuda._runtime import by_handle
from fakecuda._runtime.code.arguments import pack_either, unpack
from fakecuda._runtime.errors import invalid_value, member, unsupported
from fakecuda._runtime.graphs import allocations, conditionals, operations
from fakecuda._runtime.graphs.graph import Graph, Operation, Ownership
from fakecuda._runtime.memory.spans import PitchedPointer
from fakecuda._runtime.memory.transfers import Direction
from fakecuda._runtime.streams.callbacks import HostCall
from fakecuda.cudart import _contexts, _images, _regions
from fakecuda.cudart._api.launches import shape, sizes_of
from fakecuda.cudart._api.pools import read_access, read_properties
from fakecuda.cudart._handles import find_event
from fakecuda.cudart._types import types


def kernel(parameters: Struct) -> Operation:
    found = _images.find_kernel(parameters.func, _contexts.usable_context())
    arguments = pack_either(found, parameters.kernelParams, parameters.extra, sizes_of(parameters.kernelParams))
    grid, block = shape(parameters.gridDim), shape(parameters.blockDim)
    return operations.KernelOperation(rt.KernelLaunch(found, grid, block, arguments, parameters.sharedMemBytes))


def linear_copy(ends: _regions.Ends) -> Operation:
    return operations.CopyOperation.described(*ends, _box_of(*ends))


def box_copy(parameters: Struct) -> Operation:
    return operations.CopyOperation.described(*_regions.box_ends(parameters, parameters.kind), parameters.copy())


def fill(parameters: Struct) -> Operation:
    rows = PitchedPointer(parameters.dst, parameters.pitch, parameters.height)
    description = types.cudaMemsetParams.from_buffer_copy(parameters)
    return operations.FillOperation.described(
        rows, parameters.width, parameters.value, parameters.elementSize, description
    )


def host(parameters: Struct) -> Operation:
    return operations.HostOperation(HostCall(parameters.fn, parameters.userData))


def _event(handle: int) -> rt.Event:
    if not handle:
        raise invalid_value("the event is null")
    return find_event(handle)


def record(event: int) -> Operation:
    return operations.RecordOperation(_event(event))


def wait(event: int) -> Operation:
    return operations.WaitOperation(_event(event))


def child(parameters: Struct) -> Operation:
    is_moved = parameters.ownership == types.cudaGraphChildGraphNodeOwnership.cudaGraphChildGraphOwnershipMove
    ownership = Ownership.MOVED_CHILD if is_moved else Ownership.CLONED_CHILD
    return operations.ChildOperation(by_handle(Graph, parameters.graph), ownership)


def allocate(parameters: Struct) -> Operation:
    properties, descriptions, count = parameters.poolProps, parameters.accessDescs, parameters.accessDescCount
    access = read_access(descriptions, count)
    operation = allocations.AllocateOperation.described(read_properties(properties), parameters.bytesize, access)
    operation.description = types.cudaMemAllocNodeParams(
        poolProps=properties, accessDescs=[each.copy() for each in descriptions.read(count)], accessDescCount=count
    )
    return operation


def conditional(parameters: Struct) -> Operation:
    condition, kind = by_handle(conditionals.Condition, parameters.handle), member(conditionals.Kind, parameters.type)
    operation = conditionals.ConditionalOperation.with_empty_bodies(condition, kind, parameters.size)
    operation.description = (ctypes.c_uint64 * parameters.size)(*(body.handle for body in operation.graphs))
    return operation


_MAKERS: dict[str, Callable[[Struct], Operation]] = {
    "Kernel": lambda union: kernel(union.kernel),
    "Memcpy": lambda union: box_copy(union.memcpy.copyParams),
    "Memset": lambda union: fill(union.memset),
    "Host": lambda union: host(union.host),
    "Graph": lambda union: child(union.graph),
    "Empty": lambda union: Operation(),
    "WaitEvent": lambda union: wait(union.eventWait.event),
    "EventRecord": lambda union: record(union.eventRecord.event),
    "MemAlloc": lambda union: allocate(union.alloc),
    "MemFree": lambda union: allocations.FreeOperation(union.free.dptr),
    "Conditional": lambda union: conditional(union.conditional),
}


def operation_described(union: Struct) -> Operation:
    """By a cudaGraphNodeParams."""
    check_member(union.type, types.cudaGraphNodeType)
    if any(union.reserved0) or union.reserved1[-1] or union.reserved2:
        raise invalid_value("the unused bytes of a cudaGraphNodeParams must be zero")
    if (make := _MAKERS.get(union.type.name.removeprefix("cudaGraphNodeType"))) is None:
        raise unsupported(union.type.name)
    return make(union)


def describe_kernel(operation: operations.KernelOperation) -> Any:
    launch = operation.work
    if not isinstance(launch, rt.KernelLaunch) or launch.kernel.alias is None:
        raise unsupported("the parameters of a node that was captured from PyCUDA")
    if operation.description is None:  # the node owns the arrays that it points to
        values = unpack(launch.kernel, launch.arguments)
        operation.description = types.cudaKernelNodeParams(
            func=launch.kernel.alias,
            gridDim=launch.grid,
            blockDim=launch.block,
            sharedMemBytes=launch.dynamic_shared,
            kernelParams=(values, [None] * len(values)),
        )
    return operation.description


def describe_copy(operation: operations.CopyOperation) -> Any:
    if operation.description is not None:
        return operation.description
    kind = Direction.between(operation.source_device is not None, operation.destination_device is not None)
    return _box_of(operation.work.writes[0], operation.work.reads[0], kind)


def _box_of(destination: rt.Span, source: rt.Span, kind: int) -> Any:
    depth, height = (count for count, _ in _axes(source))
    return types.cudaMemcpy3DParms(
        srcPtr=_pitched_pointer(source),
        dstPtr=_pitched_pointer(destination),
        extent=types.cudaExtent(width=source.width, height=height, depth=depth),
        kind=kind,
    )


def _axes(span: rt.Span) -> tuple[tuple[int, int], ...]:
    return ((1, 0), (1, 0), *span.axes)[-2:]


def _pitched_pointer(span: rt.Span) -> Any:
    if not span.axes:
        return types.cudaPitchedPtr(ptr=span.address)
    (_, slice_pitch), (height, pitch) = _axes(span)
    rows = slice_pitch // pitch if slice_pitch and pitch else height
    return types.cudaPitchedPtr(ptr=span.address, pitch=pitch, xsize=span.width, ysize=rows)


def describe_fill(operation: operations.FillOperation) -> Any:
    if operation.description is not None:
        return operation.description
    work = operation.work
    assert isinstance(work, rt.Fill)
    height, pitch = _axes(work.span)[1]
    size = work.element_size
    return types.cudaMemsetParams(
        dst=work.span.address,
        pitch=pitch,
        value=work.value,
        elementSize=size,
        width=work.span.width // size,
        height=height,
    )


def describe_host(operation: operations.HostOperation) -> Any:
    assert isinstance(operation.work, HostCall)
    return types.cudaHostNodeParams(fn=operation.work.function, userData=operation.work.argument)


def describe_allocate(operation: allocations.AllocateOperation) -> Any:
    allocation = operation.allocation
    if operation.description is None:  # it was captured; the node owns the array that it points to
        pinned = types.cudaMemAllocationType.cudaMemAllocationTypePinned
        read_write = types.cudaMemAccessFlags.cudaMemAccessFlagsProtReadWrite
        access = [types.cudaMemAccessDesc(location=_location(peer), flags=read_write) for peer in allocation.peers]
        properties = types.cudaMemPoolProps(allocType=pinned, location=_location(allocation.device))
        operation.description = types.cudaMemAllocNodeParams(
            poolProps=properties, accessDescs=access, accessDescCount=len(access)
        )
    operation.description.bytesize, operation.description.dptr = allocation.size, allocation.address
    return operation.description


def _location(device: rt.Device) -> Any:
    return types.cudaMemLocation(type=types.cudaMemLocationType.cudaMemLocationTypeDevice, id=device.ordinal)
