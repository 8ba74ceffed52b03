"""While the checker is on, each array from one of CuPy's pools lies in a loan, which has its exact size."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._runtime.memory import loans


class _Owner:
    """Holds the pool's chunk for as long as the array lives."""

    def __init__(self, chunk: Any, loan: rt.Allocation) -> None:
        self._chunk, self._loan = chunk, loan

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        if not is_finalizing():
            loans.take_back(self._chunk.ptr, self._loan)


class _Allocator:
    def __init__(self, memory: Any, allocate: Callable[[int], Any]) -> None:
        self._memory, self.allocate = memory, allocate

    def __call__(self, size: int) -> Any:
        chunk, memory = self.allocate(size), self._memory
        is_pooled = rt.observers and isinstance(getattr(chunk, "mem", None), memory.PooledMemory | memory.MemoryAsync)
        if not is_pooled or (loan := loans.lend(chunk.ptr, size)) is None:
            return chunk
        lent = memory.UnownedMemory(loan.address, chunk.mem.size, _Owner(chunk, loan), chunk.device_id)
        return memory.MemoryPointer(lent, 0)


def lend_arrays(memory: Any) -> None:
    """Whichever allocator the program sets is wrapped, and it gets the same one back."""

    def wrapping(set_allocator: Callable[[Any], None]) -> Callable[[Any], None]:
        @functools.wraps(set_allocator)
        def set_wrapped(allocator: Any = None) -> None:
            set_allocator(allocator and _Allocator(memory, allocator))

        return set_wrapped

    def unwrapping(get_allocator: Callable[[], Any]) -> Callable[[], Any]:
        @functools.wraps(get_allocator)
        def get_unwrapped() -> Any:
            allocator = get_allocator()
            return allocator.allocate if isinstance(allocator, _Allocator) else allocator

        return get_unwrapped

    for name in ("set_allocator", "_set_thread_local_allocator"):
        setattr(memory, name, wrapping(getattr(memory, name)))
    for name in ("get_allocator", "_get_thread_local_allocator"):
        setattr(memory, name, unwrapping(getattr(memory, name)))
