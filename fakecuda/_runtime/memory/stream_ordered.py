"""Allocating and freeing in stream order. Under capture these become a graph's memory nodes."""

from __future__ import annotations

from fakecuda._runtime.context.current import context_on
from fakecuda._runtime.errors import unsupported
from fakecuda._runtime.graphs.allocations import AllocateOperation, FreeOperation, GraphAllocation
from fakecuda._runtime.memory import allocating
from fakecuda._runtime.memory.allocations import Kind
from fakecuda._runtime.memory.managed import Advice, advise
from fakecuda._runtime.memory.pointers import ON_DEVICE, allocation_to_free
from fakecuda._runtime.memory.pools import Home, Pool, current_pool
from fakecuda._runtime.memory.spans import Span
from fakecuda._runtime.state import state
from fakecuda._runtime.streams.capture_modes import refuse_unsafe_call
from fakecuda._runtime.streams.streams import Stream


def allocate_async(stream: Stream, size: int, pool: Pool | None = None) -> int:
    """Returns the address, which is null for 0 bytes."""
    stream.refuse_implicit_wait()
    context = stream.context
    pool = pool or current_pool(Home.on(context.device))
    if pool.device is not None and pool.device is not context.device:
        context = context_on(pool.device)
    if not size:
        return 0
    if stream.capture is None:
        refuse_unsafe_call()
        address = pool.allocate(context, size, stream)
        if pool.home.kind is Kind.MANAGED and pool.home.location is not None:
            advise(Span(address, size), Advice.SET_PREFERRED_LOCATION, pool.home.location)
        return address
    if pool.device is None:
        raise unsupported(f"capturing an allocation from a pool of {pool.home.kind.value} memory")
    allocation = GraphAllocation(context, size, pool.arena.peers)
    stream.capture.add(stream, AllocateOperation(allocation))
    return allocation.address


def free_async(stream: Stream, address: int) -> None:
    stream.refuse_implicit_wait()
    if stream.capture is None:
        refuse_unsafe_call()
    if not address:
        return
    if stream.capture is not None:
        stream.capture.add(stream, FreeOperation(address))
    elif (owned_by_graph := state.graph_allocations.get(address)) is not None:
        owned_by_graph.free()
        stream.announce_free(owned_by_graph.addresses.memory)
    elif (allocation := allocation_to_free(address, ON_DEVICE)).pool is not None:
        allocation.pool.free_async(allocation, stream)
    else:
        allocating.free_async(allocation, stream)
