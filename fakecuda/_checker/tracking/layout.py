"""Places allocations far apart and never reuses an address, so that a bad address still identifies its allocation."""

from __future__ import annotations

import threading

from fakecuda._checker.shadow import pages, regions
from fakecuda._hardware import round_up
from fakecuda._runtime import Code, CudaError
from fakecuda._runtime.memory.layout import HUGE_PAGE_SIZES, PAGE, Visibility
from fakecuda._runtime.state import scheduler

# The address space cannot keep millions of allocations gigabytes apart, so each zone packs them closer than the last.
_GAPS = (8 << 30, 512 << 20, 32 << 20, 3 * PAGE)
_ZONE_BYTES = 8 << 40


class _Zones:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._opened = self._next = self._end = self._gap = 0

    def take(self, size: int) -> tuple[int, int]:
        """An address, and the gap that lies on either side of it."""
        with self._lock:
            if self._next + size + self._gap > self._end:
                self._open(size)
            address = self._next
            self._next += size + self._gap
            return address, self._gap

    def _open(self, wanted: int) -> None:
        size, gap = _ZONE_BYTES, _GAPS[min(self._opened, len(_GAPS) - 1)]
        while not (start := pages.reserve_addresses(size)):  # `ulimit -v`, or a processor with narrow addresses
            size, gap = size // 2, max(gap // 2, _GAPS[-1])
            if size < wanted + 3 * gap:
                raise CudaError(Code.OUT_OF_MEMORY, f"the host has no addresses left to check {wanted} bytes in")
        regions.guard(start, size)
        self._opened += 1
        self._gap = round_up(gap, PAGE)
        self._next, self._end = round_up(start, PAGE) + self._gap, start + size


_zones = _Zones()


class _Pages:
    """The bytes stay readable after this object has gone, so that no stale pointer can crash the process."""

    def __init__(self, address: int, size: int, gap: int) -> None:
        margin = gap // 2 // PAGE * PAGE  # with it, whole page tables go too
        self._range = address - margin, size + 2 * margin
        self._discard = pages.discard  # the module may be gone at exit

    def __del__(self) -> None:
        self._discard(*self._range)


class SpacedLayout:
    heap_factor = 32
    keeps_addresses = True

    def __init__(self, visibility: Visibility) -> None:
        self._visibility = visibility
        self._pages: dict[int, _Pages] = {}

    def place(self, size: int, zeroed: bool) -> tuple[int, object]:
        size = round_up(size, PAGE)
        address, gap = _zones.take(size)
        if size in HUGE_PAGE_SIZES:
            pages.prefer_huge_pages(address, size)
        self._visibility.map(address, size)
        self._pages[address] = _Pages(address, size, gap)
        return address, self._pages[address]

    def release(self, address: int, size: int) -> None:
        self._visibility.unmap(address)
        scheduler.keep_alive(self._pages.pop(address))
