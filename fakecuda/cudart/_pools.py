"""Stream-ordered memory pools: their accounts, and which devices can reach them."""

from __future__ import annotations

import weakref

from fakecuda import _runtime as rt
from fakecuda._hardware import round_up
from fakecuda._runtime.allocations import Arena
from fakecuda._runtime.features import Feature, require_feature
from fakecuda._runtime.scheduler import scheduler
from fakecuda.cudart._handles import HandleTable

_CHUNK = 32 << 20  # what a GPU's pool reserves at a time


class Pool:
    def __init__(self, device: rt.Device, limit: int = 0) -> None:
        self.handle = rt.new_handle()
        self.device = device
        self.limit = limit
        self.options = {1: 1, 2: 1, 3: 1, 4: 0}  # by cudaMemPoolAttr: three kinds of reuse, and the release threshold
        self.access: dict[int, int] = {}  # by a peer's ordinal
        self.used = self.most_used = self.most_reserved = 0
        self._reserved = 0
        self._arena = Arena()  # its own, since peer access does not extend to a pool
        self._last_free: tuple[rt.Context, int] | None = None  # and the context's count of waits at that time
        pools.add(self)

    @property
    def reserved(self) -> int:
        """A GPU gives back what is over the release threshold when the host next waits."""
        if self._last_free is not None and self._last_free[0].waits != self._last_free[1]:
            self._last_free = None
            self.trim(self.options[4])
        return self._reserved

    def trim(self, keep: int) -> None:
        self._reserved = min(self._reserved, round_up(max(self.used, keep), _CHUNK))

    def show_to(self, context: rt.Context, is_visible: bool = True) -> None:
        visibility = self._arena.visibility
        with scheduler.lock:
            if not is_visible:
                visibility.hide(context)
            elif not visibility.is_shown_to(context):
                visibility.show(context, context.space)

    def allocate(self, context: rt.Context, size: int) -> int:
        if self.limit and self.used + size > round_up(self.limit, _CHUNK):
            raise rt.CudaError(rt.Code.OUT_OF_MEMORY, f"the pool is limited to {self.limit} bytes")
        self.show_to(context)
        allocation = rt.allocate(context, size, arena=self._arena)
        _pool_of[allocation] = self
        self.used += size
        self._reserved = max(self.reserved, round_up(self.used, _CHUNK))
        self.most_used, self.most_reserved = max(self.most_used, self.used), max(self.most_reserved, self._reserved)
        return allocation.address

    def note_freed(self, allocation: rt.Allocation) -> None:
        self._reserved = self.reserved
        self._last_free = allocation.context, allocation.context.waits
        self.used -= allocation.size


pools: HandleTable[Pool] = HandleTable("a memory pool")
chosen_pools: dict[rt.Device, Pool] = {}
_default_pools: dict[rt.Device, Pool] = {}
_pool_of: weakref.WeakKeyDictionary[rt.Allocation, Pool] = weakref.WeakKeyDictionary()


def default_pool(device: rt.Device) -> Pool:
    require_feature(device.profile, Feature.MEMORY_POOLS_SUPPORTED)
    return _default_pools.get(device) or _default_pools.setdefault(device, Pool(device))


def current_pool(device: rt.Device) -> Pool:
    return chosen_pools.get(device) or default_pool(device)


def note_freed(allocation: rt.Allocation) -> None:
    if (pool := _pool_of.pop(allocation, None)) is not None:
        pool.note_freed(allocation)


def note_reset(context: rt.Context) -> None:
    for allocation in list(_pool_of):
        if allocation.context is context:
            note_freed(allocation)
