"""Where allocations lie, and which pages around them kernels can reach."""

from __future__ import annotations

import contextlib
import ctypes
import mmap
import weakref
from collections.abc import Callable
from typing import Protocol

from fakecuda._executor import AddressSpace
from fakecuda._hardware import round_up
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.memory import host_access
from fakecuda._runtime.memory.free_ranges import FreeRanges

ALIGNMENT = 512
PAGE = 2 << 20  # a GPU's
CHUNK = 32 << 20  # what a GPU reserves at a time for a pool or for graphs
_MAP_NORESERVE = 0x4000
_MOST_SPARE_BYTES = 256 << 20
_MOST_SPARE_MAPPINGS = 64
# Huge pages make the first touch several times faster, but would fill a vast array that is used sparsely.
HUGE_PAGE_SIZES = range(PAGE + 1, _MOST_SPARE_BYTES + 1)


class Visibility:
    """Address ranges, and the address spaces that see them."""

    def __init__(self, hidden_from_host: bool = False) -> None:
        self._hidden_from_host = hidden_from_host
        self._ranges: dict[int, tuple[int, bool]] = {}
        self._viewers: weakref.WeakKeyDictionary[object, AddressSpace] = weakref.WeakKeyDictionary()

    def map(self, address: int, size: int, writable: bool = True) -> None:
        self._ranges[address] = size, writable
        if self._hidden_from_host:
            host_access.protect(address, size)
        for space in list(self._viewers.values()):
            space.map(address, size, writable)

    def unmap(self, address: int) -> None:
        del self._ranges[address]
        host_access.forget_protection(address)
        for space in list(self._viewers.values()):
            space.unmap(address)

    def is_shown_to(self, viewer: object) -> bool:
        return viewer in self._viewers

    def show(self, viewer: object, space: AddressSpace) -> None:
        self._viewers[viewer] = space
        for address, (size, writable) in self._ranges.items():
            space.map(address, size, writable)

    def hide(self, viewer: object) -> None:
        # The garbage collector clears weak references before it runs the finaliser that destroys a context.
        if (space := self._viewers.pop(viewer, None)) is not None:
            for address in self._ranges:
                space.unmap(address)


class Layout(Protocol):
    """A policy for placing allocations. Its methods are called with the runtime's lock held."""

    heap_factor: int  # how many times its limit the device heap takes, to leave gaps between its chunks
    keeps_addresses: bool  # whether those of freed memory never go back to the host

    def place(self, size: int, zeroed: bool) -> tuple[int, object]:
        """A visible address, aligned to ALIGNMENT, and an object that keeps the bytes mapped in the process."""

    def release(self, address: int, size: int) -> None:
        pass


class Mapping:
    """Zeroed pages that cost nothing until they are touched, and that last as long as this object."""

    def __init__(self, size: int) -> None:
        self.size = size
        try:
            self._pages = mmap.mmap(-1, size + PAGE, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE)
        except (OSError, OverflowError) as error:
            raise CudaError(Code.OUT_OF_MEMORY, f"the host cannot map {size} bytes: {error}") from None
        self.address = round_up(ctypes.addressof(ctypes.c_char.from_buffer(self._pages)), PAGE)
        if size in HUGE_PAGE_SIZES:
            with contextlib.suppress(OSError):
                self._pages.madvise(mmap.MADV_HUGEPAGE)


class PackedLayout:
    """A GPU's: small allocations share pages, a whole page is visible, and freed memory is reused with its bytes."""

    heap_factor = 1
    keeps_addresses = False

    def __init__(self, visibility: Visibility) -> None:
        self._visibility = visibility
        self._mappings: dict[int, Mapping] = {}
        self._spare: list[Mapping] = []
        self._holes = FreeRanges(boundary=PAGE)  # in shared pages

    def place(self, size: int, zeroed: bool) -> tuple[int, object]:
        size = round_up(size, ALIGNMENT)
        if size > PAGE // 2:
            mapping = self._map(round_up(size, PAGE), fresh=zeroed)
            return mapping.address, mapping
        if (start := self._holes.take(size)) is None:
            start = self._map(PAGE, fresh=False).address
            self._holes.give(start + size, start + PAGE)
        if zeroed:
            with host_access.device_access():
                ctypes.memset(start, 0, size)
        return start, self._mappings[start - start % PAGE]

    def release(self, address: int, size: int) -> None:
        if size > PAGE // 2:
            self._unmap(address)
            return
        start, end = self._holes.give(address, address + round_up(size, ALIGNMENT))
        if end - start == PAGE:
            self._holes.remove(start)
            self._unmap(start)

    def _map(self, size: int, fresh: bool) -> Mapping:
        index = next((i for i in reversed(range(len(self._spare))) if self._spare[i].size == size), None)
        mapping = Mapping(size) if fresh or index is None else self._spare.pop(index)
        self._mappings[mapping.address] = mapping
        self._visibility.map(mapping.address, size)
        return mapping

    def _unmap(self, address: int) -> None:
        mapping = self._mappings.pop(address)
        self._visibility.unmap(address)
        if mapping.size <= _MOST_SPARE_BYTES:
            self._spare.append(mapping)
        while len(self._spare) > _MOST_SPARE_MAPPINGS or sum(spare.size for spare in self._spare) > _MOST_SPARE_BYTES:
            del self._spare[0]


LayoutPolicy = Callable[[Visibility], Layout]


class Arena:
    """Memory that the same contexts can see."""

    policy: LayoutPolicy = PackedLayout

    def __init__(self, hidden_from_host: bool = True) -> None:
        self.visibility = Visibility(hidden_from_host)
        self._layouts: dict[LayoutPolicy, Layout] = {}

    @property
    def layout(self) -> Layout:
        if Arena.policy not in self._layouts:
            self._layouts[Arena.policy] = Arena.policy(self.visibility)
        return self._layouts[Arena.policy]

    def owns(self, layout: Layout | None) -> bool:
        return layout in self._layouts.values()


def use_layout(policy: LayoutPolicy) -> LayoutPolicy:
    """Place new allocations by this policy; returns the one that it replaces."""
    earlier, Arena.policy = Arena.policy, policy
    return earlier
