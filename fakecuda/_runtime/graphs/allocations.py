"""Memory that a graph allocates. A node takes addresses when it is added, and the device's memory at launch."""

from __future__ import annotations

import weakref
from collections import Counter
from collections.abc import Collection, Sequence

from fakecuda._hardware import round_up
from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.context.current import context_on
from fakecuda._runtime.context.devices import Device
from fakecuda._runtime.context.features import Feature, require_feature
from fakecuda._runtime.errors import Code, CudaError, invalid_value, not_supported
from fakecuda._runtime.graphs.edges import NodeType
from fakecuda._runtime.graphs.graph import Node, Operation, Ownership
from fakecuda._runtime.memory.allocating import collect
from fakecuda._runtime.memory.allocations import Allocation
from fakecuda._runtime.memory.layout import ALIGNMENT
from fakecuda._runtime.memory.locations import (
    AccessDescription,
    AccessFlags,
    Location,
    LocationType,
    accessible_devices,
)
from fakecuda._runtime.memory.pools import AllocationType, PoolProperties, SharedArena
from fakecuda._runtime.state import scheduler, state
from fakecuda._runtime.streams.streams import Stream

_ADDRESS_SPACE = 1 << 38  # a smaller request that the device cannot back fails only at launch


class _Addresses:
    """Allocations share these if each is freed before the next is made. While none is live, they count as freed."""

    def __init__(self, arena: SharedArena, context: Context, size: int) -> None:
        self.arena = arena
        self.memory = arena.allocate(context, size, is_backed=False)
        self.memory.freed = True
        weakref.finalize(self, _give_back, arena, self.memory).atexit = False


def _give_back(arena: SharedArena, memory: Allocation) -> None:
    arena.allocations.discard(memory)
    memory.freed = memory.context.destroyed
    collect(memory, is_internal=True)


class FreedRange:
    """What a free node leaves to the allocations after it."""

    def __init__(self, allocation: GraphAllocation, earlier: Sequence[FreedRange]) -> None:
        self.addresses: _Addresses | None = allocation.addresses
        self.device = allocation.device
        self.unused_bytes = allocation.cost
        self.earlier = earlier


class GraphAllocation:
    addresses: _Addresses

    def __init__(self, context: Context, size: int, peers: Collection[Device]) -> None:
        require_feature(context.device.profile, Feature.MEMORY_POOLS_SUPPORTED)
        if size > max(_ADDRESS_SPACE, context.device.total_memory):
            raise CudaError(Code.OUT_OF_MEMORY, f"there are no addresses for {size} bytes")
        self.context, self.device = context, context.device
        self.size, self.cost = size, round_up(size, ALIGNMENT)
        self.peers = frozenset(peers) - {self.device}
        self.new_bytes = self.cost  # what the allocations that are freed before it do not provide
        self.graph_handle = 0
        self.freeing_graphs: set[int] = set()

    @property
    def address(self) -> int:
        return self.addresses.memory.address

    @property
    def is_live(self) -> bool:
        return self in self.device.graph_memory.allocations

    @property
    def is_temporary(self) -> bool:
        return self.graph_handle in self.freeing_graphs

    def place(self, node: Node) -> None:
        arenas, viewers = node.graph.arenas, (self.device, self.peers)
        arena = arenas.get(viewers) or arenas.setdefault(viewers, SharedArena(*viewers))
        donors, node.freed_before = self._donors(node.freed_before)
        # The checker tells allocations apart by their addresses.
        fitting = [] if arena.layout.keeps_addresses else [freed for freed in donors if self._fits(freed, arena)]
        if fitting and fitting[0].addresses:
            self.addresses, fitting[0].addresses = fitting[0].addresses, None
        else:
            self.addresses = _Addresses(arena, self.context, self.size)
        for freed in donors:
            taken = min(self.new_bytes, freed.unused_bytes)
            self.new_bytes -= taken
            freed.unused_bytes -= taken
        self.graph_handle = node.graph.handle
        state.graph_allocations[self.address] = self

    def _donors(self, ranges: Sequence[FreedRange]) -> tuple[list[FreedRange], Sequence[FreedRange]]:
        """The latest ranges that together cover it, and those that later nodes should search."""
        pending, seen, donors, foreign, missing = list(ranges), set(), [], [], self.cost
        while pending and missing > 0:
            if (freed := pending.pop()) in seen:
                continue
            seen.add(freed)
            if freed.unused_bytes and freed.device is not self.device:
                foreign.append(freed)
            elif freed.unused_bytes:
                donors.append(freed)
                missing -= freed.unused_bytes
            pending += freed.earlier
        return donors, tuple(dict.fromkeys([*pending, *foreign, *(donors[-1:] if missing < 0 else ())]))

    def _fits(self, freed: FreedRange, arena: SharedArena) -> bool:
        addresses = freed.addresses
        return addresses is not None and addresses.arena is arena and addresses.memory.size >= self.size

    def make_live(self) -> None:
        with scheduler.lock:
            if not self.is_live:
                self.device.graph_memory.allocations.add(self)
                self.addresses.memory.freed = False
                self.device.graph_memory.live += self.cost
                self.device.charge(self.cost)

    def check_live(self) -> None:
        if not self.is_live:
            raise invalid_value(f"the graph allocation at {self.address:#x} was freed, or its graph has not run")

    def free(self) -> None:
        with scheduler.lock:
            self.check_live()
            self.device.graph_memory.allocations.remove(self)
            self.addresses.memory.freed = True
            self.device.graph_memory.live -= self.cost
            self.device.charge(-self.cost)


def _location(device: Device) -> Location:
    return Location(LocationType.DEVICE, device.ordinal)


class AllocateOperation(Operation):
    node_type = NodeType.MEM_ALLOC

    def __init__(self, allocation: GraphAllocation) -> None:
        self.allocation = allocation
        self.properties = PoolProperties(AllocationType.PINNED, _location(allocation.device))
        self.access = [AccessDescription(_location(peer), AccessFlags.READ_WRITE) for peer in allocation.peers]

    @classmethod
    def described(cls, properties: PoolProperties, size: int, access: list[AccessDescription]) -> AllocateOperation:
        """For a node that the program adds itself."""
        if properties.allocation_type != AllocationType.PINNED:
            raise invalid_value("the type of a graph's allocation must be pinned")
        context = context_on(properties.location.allocating_device())
        if properties.handle_types:
            raise not_supported("a graph's allocation cannot be shared between processes")
        if not size:
            raise invalid_value("a graph's allocation cannot have 0 bytes")
        if not all((peers := accessible_devices(access)).values()):
            raise not_supported("a graph's allocation can only grant access")
        operation = cls(GraphAllocation(context, size, peers))
        operation.properties, operation.access = properties, access
        return operation

    def submit(self, stream: Stream) -> None:
        stream.announce_allocation(self.allocation.addresses.memory)

    def attach(self, node: Node) -> None:
        _check_not_a_child(node)
        self.allocation.place(node)
        node.graph.has_memory_nodes = True


class FreeOperation(Operation):
    node_type = NodeType.MEM_FREE

    def __init__(self, address: int) -> None:
        if (allocation := state.graph_allocations.get(address)) is None:
            raise invalid_value(f"{address:#x} is not a graph's allocation, and a graph can free no other")
        self.allocation = allocation

    def submit(self, stream: Stream) -> None:
        stream.announce_free(self.allocation.addresses.memory)

    def attach(self, node: Node) -> None:
        _check_not_a_child(node)
        allocation, graph = self.allocation, node.graph
        is_own = graph.handle == allocation.graph_handle
        if (
            allocation.is_temporary
            or graph.handle in allocation.freeing_graphs
            or (is_own and allocation.freeing_graphs)
        ):
            raise invalid_value(f"the graph allocation at {allocation.address:#x} already has a free node")
        allocation.freeing_graphs.add(graph.handle)
        graph.has_memory_nodes = True
        if is_own:
            node.freed_before = (FreedRange(allocation, node.freed_before),)


def _check_not_a_child(node: Node) -> None:
    if node.graph.ownership in (Ownership.CLONED_CHILD, Ownership.MOVED_CHILD):
        raise not_supported("CUDA cannot add a memory node to a child graph")


class Footprint:
    """The memory of one executable's nodes."""

    def __init__(self, operations: Sequence[Operation]) -> None:
        self._allocations = [each.allocation for each in operations if isinstance(each, AllocateOperation)]
        freed = dict.fromkeys(each.allocation for each in operations if isinstance(each, FreeOperation))
        self._lasting = [allocation for allocation in self._allocations if allocation not in freed]
        own = set(self._allocations)
        self._freed_for_others = [allocation for allocation in freed if allocation not in own]
        own_memory = {allocation.addresses.memory for allocation in own}
        self._users = {memory: each for each in operations for memory in each.memory if memory not in own_memory}
        self._users_of_mappings = [each for each in operations if any(memory.is_mapped for memory in each.memory)]

    def upload(self) -> None:
        needed: Counter[Device] = Counter()
        for allocation in self._allocations:
            needed[allocation.device] += allocation.new_bytes - allocation.cost * allocation.is_live
        for device, size in needed.items():
            if size > device.free_memory:
                scheduler.settle(scheduler.tails())  # frees may be among the queued work
            if size > device.free_memory:
                detail = f"the graph needs {size} bytes, and {device.free_memory} are free (see the `memory` setting)"
                raise CudaError(Code.OUT_OF_MEMORY, detail)
            device.graph_memory.grow(size)
        for arena in {allocation.addresses.arena for allocation in self._allocations}:
            arena.show()

    def launch(self, frees_first: bool) -> None:
        """Changes nothing if it fails."""
        if not frees_first and any(allocation.is_live for allocation in self._lasting):
            raise invalid_value("memory that the graph's last launch allocated has not been freed")
        for memory, user in self._users.items():
            if memory.freed and not memory.is_mapped:
                raise invalid_value(f"the graph has a {user} that uses {memory}, which has been freed")
        for user in self._users_of_mappings:
            user.check_mappings()
        for allocation in self._freed_for_others:
            allocation.check_live()
        self.upload()
        for allocation in self._freed_for_others:
            allocation.free()
        for allocation in self._lasting:
            allocation.make_live()
