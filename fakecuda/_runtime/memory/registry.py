"""Every allocation of the process, by address."""

from __future__ import annotations

import bisect
import weakref
from collections import deque
from typing import TYPE_CHECKING

from fakecuda._runtime.memory.layout import PAGE

if TYPE_CHECKING:
    from fakecuda._runtime.memory.allocations import Allocation
    from fakecuda._runtime.memory.loans import Returned
    from fakecuda._runtime.memory.virtual import Reservation
    from fakecuda._runtime.streams.scheduler import Scheduler


class Registry:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._addresses: list[int] = []
        self._by_address: dict[int, Allocation] = {}
        self.reservations: list[Reservation] = []  # of addresses to map memory at, sorted
        self.host_visible_count = 0
        self.unreleased: list[Allocation] = []  # freed by a finaliser that interrupted the runtime's own code
        self.returned_loans: deque[Returned] = deque()
        self.staged_bytes = 0  # of pageable memory, which queued copies have read already
        # The pages in which device allocations have started, for as long as the host cannot have their addresses.
        self.device_pages: weakref.WeakValueDictionary[int, object] = weakref.WeakValueDictionary()

    def add(self, allocation: Allocation) -> None:
        self._by_address[allocation.address] = allocation
        bisect.insort(self._addresses, allocation.address)
        if allocation.is_on_device:
            layout = allocation.layout
            holder = layout if layout is not None and layout.keeps_addresses else allocation.pages
            self.device_pages[allocation.address // PAGE] = holder
        else:
            self.host_visible_count += 1

    def remove(self, allocation: Allocation) -> None:
        del self._addresses[bisect.bisect_left(self._addresses, allocation.address)]
        del self._by_address[allocation.address]
        self.host_visible_count -= not allocation.is_on_device

    def at_or_before(self, address: int) -> Allocation | None:
        if (exact := self._by_address.get(address)) is not None:
            return exact
        with self._scheduler.lock:
            index = bisect.bisect(self._addresses, address)
            return self._by_address[self._addresses[index - 1]] if index else None

    def reservation_at(self, address: int) -> Reservation | None:
        if not self.reservations:
            return None
        with self._scheduler.lock:
            index = bisect.bisect(self.reservations, address, key=lambda each: each.address)
            before = self.reservations[index - 1] if index else None
        return before if before is not None and address < before.address + before.size else None

    def all(self) -> list[Allocation]:
        with self._scheduler.lock:
            return list(self._by_address.values())
