"""What a program does with memory by its address: freeing it, and asking what it is."""

from __future__ import annotations

from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.memory import allocating, pools
from fakecuda._runtime.memory.allocating import HOST_DEVICEMAP, REGISTER_READ_ONLY
from fakecuda._runtime.memory.allocations import Allocation, Kind, find
from fakecuda._runtime.state import observers, state
from fakecuda._runtime.streams.capture_modes import refuse_unsafe_call
from fakecuda._runtime.streams.host_functions import refuse_in_host_function

ON_DEVICE = (Kind.DEVICE, Kind.MANAGED)
ON_HOST = (Kind.PINNED, Kind.REGISTERED)
_FREED_BY = {
    **dict.fromkeys(ON_DEVICE, "cudaFree or cuMemFree"),
    Kind.PINNED: "cudaFreeHost or cuMemFreeHost",
    Kind.REGISTERED: "cudaHostUnregister or cuMemHostUnregister",
}


def allocation_at(address: int) -> Allocation | None:
    """What a pointer's attributes describe; None for pageable memory, and for memory that has been freed."""
    refuse_in_host_function()
    allocation = find(address)
    return None if allocation is None or allocation.freed else allocation


def address_range(address: int) -> tuple[int, int]:
    """The start and size of the allocation that holds an address."""
    if (allocation := allocation_at(address)) is None:
        raise CudaError(Code.NOT_FOUND, f"{address:#x} is not in any allocation")
    return allocation.address, allocation.size


def _host_allocation(address: int, kinds: tuple[Kind, ...]) -> Allocation:
    allocation = find(address)
    if allocation is None or allocation.kind not in kinds:
        raise invalid_value(f"{address:#x} is not in page-locked or registered memory")
    return allocation


def device_pointer(address: int) -> int:
    """Of host memory. With unified addressing it is the host's own pointer."""
    _host_allocation(address, (*ON_HOST, Kind.MANAGED))
    return address


def host_flags(address: int) -> int:
    """Unified addressing maps all page-locked memory, whatever it was asked to do."""
    return _host_allocation(address, ON_HOST).flags & ~REGISTER_READ_ONLY | HOST_DEVICEMAP


def memory_info(context: Context) -> tuple[int, int]:
    """The device's free and total bytes."""
    context.check()
    return pools.free_memory(context.device), context.device.total_memory


def allocation_to_free(address: int, kinds: tuple[Kind, ...]) -> Allocation:
    allocation = find(address)
    if allocation is None:
        raise invalid_value(f"{address:#x} is not in any allocation: it was already freed, or is not from CUDA")
    if allocation.address != address or allocation.label:
        raise invalid_value(f"{address:#x} is not the start of an allocation; it is in {allocation}")
    if allocation.sharing is not None and allocation.sharing.needs_closing:
        raise invalid_value(f"{allocation} is another process's: use cudaIpcCloseMemHandle or cuIpcCloseMemHandle")
    if allocation.is_mapped:
        raise invalid_value(f"{allocation} is a mapping, which cuMemUnmap removes")
    kind = Kind.DEVICE if allocation.pool else allocation.kind  # also a pool's host memory is freed so
    if kind not in kinds:
        raise invalid_value(f"{allocation} is freed with {_FREED_BY[kind]}")
    return allocation


def free_device(address: int) -> None:
    """Device or managed memory, whether it came from a graph, from a pool or from neither."""
    refuse_unsafe_call()
    if not address:
        return
    if (owned_by_graph := state.graph_allocations.get(address)) is not None:
        owned_by_graph.free()
        for observer in observers:
            observer.freed_in(owned_by_graph.addresses.memory, None)
    elif (allocation := allocation_to_free(address, ON_DEVICE)).pool is not None:
        allocation.pool.free(allocation)
    else:
        allocating.free(allocation)


def free_host(address: int) -> None:
    refuse_unsafe_call()
    if address:
        allocating.free(allocation_to_free(address, (Kind.PINNED,)))


def unregister(address: int) -> None:
    refuse_unsafe_call()
    if address and find(address) is None:
        raise CudaError(Code.HOST_MEMORY_NOT_REGISTERED, f"{address:#x} is not registered")
    allocating.free(allocation_to_free(address, (Kind.REGISTERED,)))
