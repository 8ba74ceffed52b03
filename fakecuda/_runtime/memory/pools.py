"""Stream-ordered memory pools: their accounts, and which devices can reach them."""

from __future__ import annotations

import enum
from collections.abc import Collection, Iterable
from typing import NamedTuple

from fakecuda._hardware import round_up
from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.context.devices import Device
from fakecuda._runtime.context.features import Feature, require_feature
from fakecuda._runtime.errors import Code, CudaError, invalid_value, member, unsupported
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.memory import allocating
from fakecuda._runtime.memory.allocating import ATTACH_GLOBAL, allocate
from fakecuda._runtime.memory.allocations import Allocation, Kind
from fakecuda._runtime.memory.layout import CHUNK, Arena
from fakecuda._runtime.memory.locations import (
    AccessDescription,
    AccessFlags,
    Location,
    LocationType,
    accessible_devices,
)
from fakecuda._runtime.state import handles, observers, scheduler, state
from fakecuda._runtime.streams.capture_modes import refuse_unsafe_call
from fakecuda._runtime.streams.streams import Stream
from fakecuda._runtime.streams.work import Progress, Work
from fakecuda._settings import settings

_ADDRESS_SPACE = 1 << 47
POSIX_FILE_DESCRIPTOR, _FABRIC = 1, 8  # types of shareable handles


class SharedArena(Arena):
    """Memory of a device and not of a context: peer access does not extend to it, and a reset leaves it alone.

    With no device it is the host's.
    """

    def __init__(self, device: Device | None, peers: Collection[Device] = ()) -> None:
        super().__init__(hidden_from_host=device is not None)
        self.device = device
        self.peers = set(peers)
        self.allocations: set[Allocation] = set()
        state.shared_arenas.add(self)

    def allocate(self, context: Context, size: int, is_backed: bool = True, kind: Kind = Kind.DEVICE) -> Allocation:
        flags, arena = (ATTACH_GLOBAL, state.host_arena) if kind is Kind.MANAGED else (0, self)  # which all devices see
        allocation = allocate(context, size, kind, flags, arena=arena, is_backed=is_backed)
        self.allocations.add(allocation)
        return allocation

    def show(self) -> None:
        """To the contexts of its device and of its peers, and to no others."""
        with scheduler.lock:
            for context in state.contexts:
                if context.device is not self.device and context.device not in self.peers:
                    self.visibility.hide(context)
                elif not self.visibility.is_shown_to(context):
                    self.visibility.show(context, context.space)


class PoolAttribute(enum.IntEnum):
    # What a pool may take freed memory from. Here only its own stream's is ever taken before the free has run.
    REUSE_FOLLOW_EVENT_DEPENDENCIES = 1
    REUSE_ALLOW_OPPORTUNISTIC = 2
    REUSE_ALLOW_INTERNAL_DEPENDENCIES = 3
    RELEASE_THRESHOLD = 4
    RESERVED_MEM_CURRENT = 5
    RESERVED_MEM_HIGH = 6
    USED_MEM_CURRENT = 7
    USED_MEM_HIGH = 8

    @property
    def is_switch(self) -> bool:
        """These are ints, and the others 64-bit counts of bytes."""
        return self < PoolAttribute.RELEASE_THRESHOLD


class AllocationType(enum.IntEnum):
    PINNED = 1
    MANAGED = 2


class Home(NamedTuple):
    """What a pool's memory is, and where it lies. Managed memory only prefers a location, and may have none."""

    kind: Kind
    location: Location | None

    @classmethod
    def on(cls, device: Device) -> Home:
        return cls(Kind.DEVICE, Location(LocationType.DEVICE, device.ordinal))

    @property
    def device(self) -> Device | None:
        """The one whose memory it takes."""
        return self.location.allocating_device() if self.location and self.kind is Kind.DEVICE else None


class PoolProperties(NamedTuple):
    allocation_type: int
    location: Location
    handle_types: int = 0
    max_size: int = 0

    def home(self) -> Home:
        location = self.location
        location.check_exists()
        is_managed = member(AllocationType, self.allocation_type) is AllocationType.MANAGED
        if is_managed and location.type == LocationType.INVALID:
            return Home(Kind.MANAGED, None)
        if not location.is_host and location.type != LocationType.DEVICE:
            raise invalid_value(f"a pool cannot be at a location of type {location.type}")
        kind = Kind.PINNED if location.is_host else Kind.DEVICE
        return Home(Kind.MANAGED if is_managed else kind, location.resolved())


class Pool(Handled):
    noun = "a memory pool"
    stale_code = Code.INVALID_VALUE
    token = b""  # by which processes know it, once it is shared
    is_imported = False

    def __init__(self, home: Home, limit: int = 0, handle_types: int = 0) -> None:
        require_feature(settings.device, Feature.MEMORY_POOLS_SUPPORTED)
        if limit > _ADDRESS_SPACE:
            raise CudaError(Code.OUT_OF_MEMORY, f"there are no addresses for a pool of {limit} bytes")
        handles.add(self)
        self.home, self.device = home, home.device
        self.limit, self.handle_types = limit, handle_types
        self.reuse = {attribute: True for attribute in PoolAttribute if attribute.is_switch}
        self.release_threshold = 0
        self.used = self.most_used = self.most_reserved = 0
        self.arena = SharedArena(self.device)
        self._reserved = 0
        self._held = 0  # by the program
        self._occupied = 0  # the same, and what queued frees have yet to release
        self._queued: dict[tuple[Stream, int], dict[_Free, None]] = {}  # by stream and size
        self._last_free: tuple[Context, int] | None = None  # and the context's count of waits at that time
        handles.keep(self)
        state.pools[self] = None

    @property
    def reserved(self) -> int:
        """A GPU gives back what is over the release threshold when the host next waits."""
        if self._last_free is not None and self._last_free[0].waits != self._last_free[1]:
            if not self._queued:
                self._last_free = None
            self._trim_to_threshold()
        return self._reserved

    @property
    def unused(self) -> int:
        """What it keeps from the device's free memory beyond its allocations."""
        return max(0, self.reserved - self._occupied)

    def trim(self, keep: int) -> None:
        self._reserved = min(self._reserved, round_up(max(self._occupied, keep), CHUNK))

    def _trim_to_threshold(self) -> None:
        self.trim(self.release_threshold // CHUNK * CHUNK)

    def trim_to(self, keep: int) -> None:
        """At the program's request."""
        refuse_unsafe_call()
        self.trim(keep)

    def attribute(self, attribute: PoolAttribute) -> int:
        self.refuse_imported()
        refuse_unsafe_call()
        values: dict[PoolAttribute, int] = {
            **self.reuse,
            PoolAttribute.RELEASE_THRESHOLD: self.release_threshold,
            PoolAttribute.RESERVED_MEM_CURRENT: self.reserved,
            PoolAttribute.RESERVED_MEM_HIGH: self.most_reserved,
            PoolAttribute.USED_MEM_CURRENT: self.used,
            PoolAttribute.USED_MEM_HIGH: self.most_used,
        }
        return values[attribute]

    def set_attribute(self, attribute: PoolAttribute, value: int) -> None:
        refuse_unsafe_call()
        if attribute.is_switch:
            self.reuse[attribute] = bool(value)
        elif attribute is PoolAttribute.RELEASE_THRESHOLD:
            self._reserved, self.release_threshold = self.reserved, value
        elif attribute is PoolAttribute.RESERVED_MEM_HIGH and not value:
            self.most_reserved = self.reserved
        elif attribute is PoolAttribute.USED_MEM_HIGH and not value:
            self.most_used = self.used
        else:
            raise invalid_value("of a pool's counters only the high-water marks can be set, and only to 0")

    def access(self, location: Location) -> AccessFlags:
        refuse_unsafe_call()
        if location.is_host:
            has_access = self.device is None
        else:
            viewer = location.allocating_device()
            has_access = self.home.kind is Kind.MANAGED or viewer in (self.device, *self.arena.peers)
        return AccessFlags.READ_WRITE if has_access else AccessFlags.NONE

    def set_access(self, descriptions: Iterable[AccessDescription]) -> None:
        refuse_unsafe_call()
        if self.device is None:  # the host has its access already
            descriptions = [
                each for each in descriptions if not (each.location.is_host and each.flags == AccessFlags.READ_WRITE)
            ]
        for peer, has_access in accessible_devices(descriptions).items():
            self._set_access(peer, has_access)

    def _set_access(self, peer: Device, has_access: bool) -> None:
        if self.home.kind is Kind.MANAGED:
            if not has_access:
                raise unsupported("taking a device's access to a pool of managed memory away")
        elif peer is self.device:
            if not has_access:
                raise CudaError(Code.INVALID_DEVICE, "a pool's own device cannot lose its access")
        elif has_access:
            self.arena.peers.add(peer)
        elif peer in self.arena.peers:
            scheduler.settle([work for work in scheduler.tails() if work.stream.context.device is peer])
            self.arena.peers.remove(peer)
        self.arena.show()

    def refuse_imported(self) -> None:
        if self.is_imported:
            raise invalid_value("the pool is another process's, and only serves to import its pointers")

    def allocate(self, context: Context, size: int, stream: Stream) -> int:
        self.refuse_imported()
        if self.limit and self._held + size > round_up(self.limit, CHUNK):
            raise CudaError(Code.OUT_OF_MEMORY, f"the pool is limited to {self.limit} bytes")
        if not self.arena.visibility.is_shown_to(context):
            self.arena.show()
        reserved, reused = self.reserved, self._take_back(stream, size)
        allocation = reused or self.arena.allocate(context, size, kind=self.home.kind)
        with scheduler.lock:
            allocation.pool = self
            self.used += size
            self._held += size
            self._occupied += 0 if reused else size
            self._reserved = max(reserved, round_up(self._held, CHUNK))
            self.most_used, self.most_reserved = max(self.most_used, self.used), max(self.most_reserved, self._reserved)
        stream.announce_allocation(allocation)
        return allocation.address

    def _take_back(self, stream: Stream, size: int) -> Allocation | None:
        """Memory that is freed earlier in the same stream. The checker tells allocations apart by their addresses."""
        with scheduler.lock:
            if observers or not (queued := self._queued.get((stream, size))):
                return None
            free = next(reversed(queued))
            self._dequeue(free)
            free.allocation.freed, free.allocation.advice = False, None
            return free.allocation

    def _dequeue(self, free: _Free) -> bool:
        """Whether it was still to run."""
        with scheduler.lock:
            key = free.stream, free.allocation.size
            if free not in self._queued.get(key, ()):
                return False
            del self._queued[key][free]
            if not self._queued[key]:
                del self._queued[key]
            return True

    def free_async(self, allocation: Allocation, stream: Stream) -> None:
        self._give_up(allocation)
        stream.announce_free(allocation)
        free = _Free(self, allocation, stream)
        with scheduler.lock:
            self._reserved = self.reserved
            self.used -= allocation.size
            self._last_free = stream.context, stream.context.waits
            self._queued.setdefault((stream, allocation.size), {})[free] = None
        stream.submit(free)

    def free(self, allocation: Allocation) -> None:
        """At once, with no wait for the work that may use it. A GPU goes on counting such memory as used."""
        self._give_up(allocation)
        for observer in observers:
            observer.freed_in(allocation, None)
        self._release(allocation)
        self._trim_to_threshold()

    def _give_up(self, allocation: Allocation) -> None:
        allocating.mark_freed(allocation, collected=False)
        with scheduler.lock:
            self._held -= allocation.size

    def finish_free(self, free: _Free) -> None:
        if self._dequeue(free):
            self._release(free.allocation)

    def _release(self, allocation: Allocation) -> None:
        with scheduler.lock:
            self._occupied -= allocation.size
            self.arena.allocations.discard(allocation)
            allocation.pool = None
        allocating.release(allocation)

    def destroy(self) -> None:
        """Its allocations stay until they are freed."""
        refuse_unsafe_call()
        if self is state.default_pools.get(self.home):
            raise invalid_value("a default pool cannot be destroyed")
        if self is state.chosen_pools.get(self.home):
            del state.chosen_pools[self.home]
        handles.remove(self)
        del state.pools[self]


class _Free(Work):
    name = "free"
    always_runs = True
    is_kernel = False

    def __init__(self, pool: Pool, allocation: Allocation, stream: Stream) -> None:
        self._pool, self.allocation, self.stream = pool, allocation, stream

    def run(self, seconds: float) -> Progress:
        self._pool.finish_free(self)
        return Progress.DONE


def check_handle_types(handle_types: int) -> None:
    if handle_types == _FABRIC:
        raise unsupported("fabric handles")
    if handle_types & ~POSIX_FILE_DESCRIPTOR:
        raise invalid_value("the type of handle is not one of Linux")


def create_pool(properties: PoolProperties) -> Pool:
    refuse_unsafe_call()
    home = properties.home()
    check_handle_types(properties.handle_types)
    if properties.handle_types and home.kind is not Kind.DEVICE:
        if home.kind is Kind.PINNED and properties.location.type == LocationType.HOST_NUMA:
            raise unsupported("sharing pools of host memory between processes")
        raise invalid_value(f"this pool of {home.kind.value} memory cannot be shared, so its handle types must be 0")
    return Pool(home, properties.max_size, properties.handle_types)


def default_pool(home: Home) -> Pool:
    require_feature(settings.device, Feature.MEMORY_POOLS_SUPPORTED)
    with scheduler.lock:
        return state.default_pools.get(home) or state.default_pools.setdefault(home, Pool(home))


def current_pool(home: Home) -> Pool:
    require_feature(settings.device, Feature.MEMORY_POOLS_SUPPORTED)
    return state.chosen_pools.get(home) or default_pool(home)


def choose_pool(home: Home, pool: Pool) -> None:
    refuse_unsafe_call()
    pool.refuse_imported()
    if pool.home != home:
        raise invalid_value("the pool has another location, or another type of memory")
    state.chosen_pools[home] = pool


def free_memory(device: Device) -> int:
    """Pools give up what they keep once other allocations need it."""
    own = [pool for pool in list(state.pools) if pool.device is device]
    if sum(pool.unused for pool in own) > device.free_memory:
        for pool in own:
            pool.trim(0)
    return max(0, device.free_memory - device.graph_memory.unused - sum(pool.unused for pool in own))
