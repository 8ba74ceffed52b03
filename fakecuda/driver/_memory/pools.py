"""Memory pools, which keep freed blocks for later requests of about the same size."""

from __future__ import annotations

import gc
import math
import threading
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from fakecuda import _runtime
from fakecuda._runtime import Code, Kind
from fakecuda.driver._arguments import POINTER_TYPES
from fakecuda.driver._context_stack import allocating_context, owning_context
from fakecuda.driver._conversions import Uncopyable, host_shape, instance, unsigned
from fakecuda.driver._errors import MemoryError, failure, reported_as
from fakecuda.driver._memory.device import Owner
from fakecuda.driver._memory.host import array_over

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

# A bin's number is its sizes as a tiny float: the position of the top bit, then this many bits from below that.
_FRACTION_BITS = 4
_FRACTIONS = 1 << _FRACTION_BITS


def bitlog2(value: int, /) -> int:
    """The position of the highest set bit; 0 for 0."""
    return max(unsigned(value).bit_length() - 1, 0)


class _Pool(Uncopyable):
    _active_blocks = _held_blocks = _active_bytes = _managed_bytes = 0
    active_blocks, held_blocks = property(attrgetter("_active_blocks")), property(attrgetter("_held_blocks"))
    active_bytes, managed_bytes = property(attrgetter("_active_bytes")), property(attrgetter("_managed_bytes"))
    _observers = _runtime.observers  # at exit the globals may be gone before the last block

    def __init__(self) -> None:
        self._held: defaultdict[int, list[Owner]] = defaultdict(list)
        self._holding = True
        self._lock = threading.RLock()  # The garbage collector may return a block in the middle of any method.

    def bin_number(self, size: int, /) -> int:
        exponent = bitlog2(size)
        return exponent * _FRACTIONS + (size * _FRACTIONS >> exponent) % _FRACTIONS

    def alloc_size(self, bin: int, /) -> int:
        """The size of the blocks in a bin, which is the largest that it serves."""
        exponent, fraction = divmod(unsigned(bin, 32), _FRACTIONS)
        return (((_FRACTIONS + fraction + 1) << exponent) - 1) // _FRACTIONS

    def free_held(self) -> None:
        while self._release_largest():
            pass

    def stop_holding(self) -> None:
        """Free what is held, and from now on each block as it comes back."""
        self._holding = False
        self.free_held()

    def _new_block(self, size: int) -> Owner:
        raise NotImplementedError

    def _pop_held(self, bin: int) -> Owner | None:
        with self._lock:
            if not self._held[bin]:
                return None
            self._held_blocks -= 1
            return self._held[bin].pop()

    def _release_largest(self) -> bool:
        with self._lock:
            filled = [bin for bin, blocks in list(self._held.items()) if blocks]
            block = self._pop_held(max(filled)) if filled else None
            if block is not None:
                self._managed_bytes -= block._runtime.size
        return block is not None

    def _obtain(self, bin: int) -> Owner:
        """When memory is short, collect garbage, and then give up held blocks one at a time."""
        collected = False
        while (block := self._pop_held(bin)) is None:
            try:
                block = self._new_block(self.alloc_size(bin))
            except MemoryError:
                if not collected:
                    gc.collect()
                    collected = True
                elif not self._release_largest():
                    message = "failed to free memory for allocation"
                    raise failure("memory_pool::allocate", Code.OUT_OF_MEMORY, message) from None
            else:
                with self._lock:
                    self._managed_bytes += block._runtime.size
                break
        return block

    def _lend(self, size: int) -> Owner:
        block = self._obtain(self.bin_number(size))
        with self._lock:
            self._active_blocks += 1
            self._active_bytes += size
        for observer in self._observers:
            observer.lent(block._runtime, size)
        return block

    def _take_back(self, block: Owner, size: int, collected: bool) -> None:
        for observer in self._observers:
            observer.returned(block._runtime, collected)
        with self._lock:
            self._active_blocks -= 1
            self._active_bytes -= size
            if self._holding:
                self._held_blocks += 1
                self._held[self.bin_number(size)].append(block)
            else:
                self._managed_bytes -= block._runtime.size


class _PooledAllocation(Uncopyable):
    """A pool's block, until it is freed or collected."""

    _block: Owner | None = None

    def __init__(self, pool: _Pool, size: int) -> None:
        self._pool, self._size = pool, size
        self._block = pool._lend(size)
        self._address = self._block._runtime.address

    def __len__(self) -> int:
        return self._size

    def free(self) -> None:
        if self._block is None:
            raise failure("pooled_device_allocation::free", Code.INVALID_HANDLE)
        block, self._block = self._block, None
        self._pool._take_back(block, self._size, collected=False)

    def __del__(self) -> None:
        if self._block is not None:
            self._pool._take_back(self._block, self._size, collected=True)
            self._block = None


class PooledDeviceAllocation(_PooledAllocation):
    def __int__(self) -> int:
        return self._address

    __index__ = __int__


POINTER_TYPES.append(PooledDeviceAllocation)


class PooledHostAllocation(_PooledAllocation):
    """The `base` of an array from a PageLockedMemoryPool."""


class DeviceMemoryPool(_Pool):
    """Its `allocate` is an allocator for GPUArray. The blocks belong to the context that is current now."""

    def __init__(self) -> None:
        super().__init__()
        self._context = owning_context()

    def _new_block(self, size: int) -> Owner:
        with reported_as("cuMemAlloc"):
            return Owner(_runtime.allocate(self._context, size))

    def allocate(self, size: int, /) -> PooledDeviceAllocation:
        return PooledDeviceAllocation(self, unsigned(size))


class PageLockedAllocator(Uncopyable):
    """The `host_alloc_flags` of a PageLockedMemoryPool."""

    def __init__(self, flags: int = 0, /) -> None:
        self._flags = unsigned(flags, 32)


_PLAIN_ALLOCATOR = PageLockedAllocator()


class PageLockedMemoryPool(_Pool):
    def __init__(self, allocator: PageLockedAllocator = _PLAIN_ALLOCATOR, /) -> None:
        super().__init__()
        self._flags = instance(allocator, PageLockedAllocator)._flags

    def _new_block(self, size: int) -> Owner:
        with reported_as("cuMemHostAlloc"):
            return Owner(_runtime.allocate(allocating_context(), size, Kind.PINNED, self._flags))

    def allocate(self, shape: Iterable[int], dtype: DTypeLike, order: str = "C") -> NDArray[Any]:
        """An uninitialised array, whose block returns to the pool when the array is collected."""
        lengths, element = host_shape(shape), np.dtype(dtype)
        allocation = PooledHostAllocation(self, math.prod(lengths) * element.itemsize % 2**64)  # a size_t
        if order not in ("C", "F", "A", "K"):
            raise ValueError(f"order must be 'C' or 'F', not {order!r}")
        return array_over(allocation, allocation._address, lengths, element, order)
