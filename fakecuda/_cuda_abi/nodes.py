"""The parameters of nodes whose structs agree, as operations and back."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Mapping
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, Struct
from fakecuda._cuda_abi.graphs import read_dependencies
from fakecuda._cuda_abi.pools import read_access, read_properties
from fakecuda._runtime import CudaError, by_handle
from fakecuda._runtime.code.arguments import unpack
from fakecuda._runtime.errors import invalid_value, member, unsupported
from fakecuda._runtime.graphs import allocations, conditionals, operations
from fakecuda._runtime.graphs.descriptions import FillDescription
from fakecuda._runtime.graphs.edges import NodeType
from fakecuda._runtime.graphs.executable import Executable
from fakecuda._runtime.graphs.graph import Graph, Node, Operation, Ownership
from fakecuda._runtime.graphs.updates import Mismatch
from fakecuda._runtime.streams.callbacks import HostCall

Makers = Mapping[int, Callable[[Struct], Operation]]  # by the type of node, from the union of all parameters
_FILL_FIELDS = ("dst", "pitch", "value", "elementSize", "width", "height")
_MOVE = 1  # the ownership of a child graph


def add(graph: int, dependencies: Pointer, count: int, operation: Operation) -> int:
    return by_handle(Graph, graph).add(operation, read_dependencies(dependencies, None, count)).handle


def add_any(graph: int, dependencies: Pointer, data: Pointer | None, count: int, union: Struct, makers: Makers) -> int:
    edges = read_dependencies(dependencies, data, count)
    node = by_handle(Graph, graph).add(operation_described(union, makers), edges)
    if isinstance(operation := node.operation, allocations.AllocateOperation):
        union.alloc.dptr = operation.allocation.address
    elif isinstance(operation, conditionals.ConditionalOperation):
        bodies = (ctypes.c_uint64 * len(operation.graphs))(*(body.handle for body in operation.graphs))
        union.conditional.phGraph_out = ctypes.addressof(operation.lend("bodies", lambda: bodies))
    return node.handle


def add_allocation(graph: int, dependencies: Pointer, count: int, parameters: Struct) -> int:
    operation = allocate(parameters)
    node = add(graph, dependencies, count, operation)
    parameters.dptr = operation.allocation.address
    return node


def change(node: int, operation: Operation) -> None:
    by_handle(Node, node).set_operation(operation)


def change_in_executable(executable: int, node: int, operation: Operation) -> None:
    by_handle(Executable, executable).set_operation(by_handle(Node, node), operation)


def update(executable: int, graph: int, result_class: Any) -> Any:
    try:
        by_handle(Executable, executable).update(by_handle(Graph, graph))
    except Mismatch as mismatch:
        result = result_class(result=mismatch.reason, errorNode=mismatch.node, errorFromNode=mismatch.dependency)
        raise CudaError(mismatch.code, outputs=(result,)) from None
    return result_class()


def fill(parameters: Struct) -> Operation:
    description = FillDescription(*(int(getattr(parameters, field)) for field in _FILL_FIELDS))
    return operations.FillOperation.described(description)


def host(parameters: Struct) -> Operation:
    return operations.HostOperation(HostCall(parameters.fn, parameters.userData))


def _event(handle: int) -> rt.Event:
    if not handle:
        raise invalid_value("the event is null")
    return by_handle(rt.Event, handle)


def record(event: int) -> Operation:
    return operations.RecordOperation(_event(event))


def wait(event: int) -> Operation:
    return operations.WaitOperation(_event(event))


def child(graph: int, ownership: int = 0) -> Operation:
    is_moved = ownership == _MOVE
    return operations.ChildOperation(
        by_handle(Graph, graph), Ownership.MOVED_CHILD if is_moved else Ownership.CLONED_CHILD
    )


def allocate(parameters: Struct) -> allocations.AllocateOperation:
    access = read_access(parameters.accessDescs, parameters.accessDescCount)
    return allocations.AllocateOperation.described(read_properties(parameters.poolProps), parameters.bytesize, access)


def _conditional(parameters: Struct) -> Operation:
    condition, kind = by_handle(conditionals.Condition, parameters.handle), member(conditionals.Kind, parameters.type)
    return conditionals.ConditionalOperation.with_empty_bodies(condition, kind, parameters.size)


COMMON_MAKERS: Makers = {
    NodeType.MEMSET.value: lambda union: fill(union.memset),
    NodeType.HOST.value: lambda union: host(union.host),
    NodeType.GRAPH.value: lambda union: child(union.graph.graph, union.graph.ownership),
    NodeType.EMPTY.value: lambda union: Operation(),
    NodeType.WAIT_EVENT.value: lambda union: wait(union.eventWait.event),
    NodeType.EVENT_RECORD.value: lambda union: record(union.eventRecord.event),
    NodeType.MEM_ALLOC.value: lambda union: allocate(union.alloc),
    NodeType.MEM_FREE.value: lambda union: allocations.FreeOperation(union.free.dptr),
    NodeType.CONDITIONAL.value: lambda union: _conditional(union.conditional),
}


def operation_described(union: Struct, makers: Makers) -> Operation:
    if type(union.type) is int:  # and not a member of the API's enum
        raise invalid_value(f"{union.type} is not a type of node")
    if any(union.reserved0) or union.reserved1[-1] or union.reserved2:
        raise invalid_value(f"the unused bytes of a {type(union).__name__} must be zero")
    if (make := makers.get(union.type)) is None:
        raise unsupported(union.type.name)
    return make(union)


def launch_of(node: int) -> tuple[rt.KernelLaunch, int]:
    """Also the address of the pointers to its arguments, which the node owns."""
    operation = by_handle(Node, node).operation_as(operations.KernelOperation)
    if not isinstance(launch := operation.work, rt.KernelLaunch):
        raise unsupported("the parameters of a node that was captured from PyCUDA's array operations")

    def arrays() -> tuple[Any, Any]:
        values = [ctypes.create_string_buffer(value) for value in unpack(launch.kernel, launch.arguments)]
        return (ctypes.c_uint64 * len(values))(*map(ctypes.addressof, values)), values

    return launch, ctypes.addressof(operation.lend("arguments", arrays)[0])


def describe_fill(node: int, struct_class: Any) -> Any:
    description = by_handle(Node, node).operation_as(operations.FillOperation).description
    return struct_class(**dict(zip(_FILL_FIELDS, description, strict=True)))


def describe_host(node: int, struct_class: Any) -> Any:
    if not isinstance(work := by_handle(Node, node).operation_as(operations.HostOperation).work, HostCall):
        raise unsupported("the parameters of a host node whose function is not C's")
    return struct_class(fn=work.function, userData=work.argument)


def describe_allocation(node: int, struct_class: Any, access_class: Any) -> Any:
    operation = by_handle(Node, node).operation_as(allocations.AllocateOperation)
    allocation, count = operation.allocation, len(operation.access)
    array = operation.lend("access", access_class * count)
    for entry, (location, flags) in zip(array, operation.access, strict=True):
        (entry.location.type, entry.location.id), entry.flags = location, flags
    described = struct_class(bytesize=allocation.size, dptr=allocation.address, accessDescCount=count)
    described.accessDescs = ctypes.addressof(array)
    pool = described.poolProps
    pool.allocType, (pool.location.type, pool.location.id), pool.handleTypes, pool.maxSize = operation.properties
    return described
