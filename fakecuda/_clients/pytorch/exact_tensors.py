"""While the checker is on, each tensor lies in a loan, which has its exact size.

PyTorch's allocator then calls cudaMalloc for each. The tensor still gets a block of the cache, which it never uses, so
the allocator's figures stay what they would be.
"""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any

import torch

from fakecuda import _runtime as rt
from fakecuda._runtime.memory import loans

_POOL_CALLS = {
    "_cuda_beginAllocateCurrentThreadToPool": 1,
    "_cuda_beginAllocateToPool": 1,
    "_cuda_endAllocateToPool": -1,
}


class _Lender:
    def __init__(self) -> None:
        self._is_lending = self._is_tracing = False
        self._cache_users = 0  # private pools in use, and our own requests for blocks
        self._lock = threading.RLock()

    def update(self, more_users: int = 0) -> None:
        with self._lock:
            self._cache_users += more_users
            is_wanted = loans.are_wanted() and not self._cache_users
            if is_wanted and not self._is_tracing:
                self._start_tracing()
            if is_wanted != self._is_lending:
                self._is_lending = is_wanted
                torch._C._cuda_cudaCachingAllocator_enable(not is_wanted)

    def _start_tracing(self) -> None:
        """It slows every allocation, and cannot be ended."""
        from torch.cuda import _gpu_trace

        self._is_tracing = True
        torch._C._activate_gpu_trace()
        _gpu_trace.register_callback_for_memory_allocation(self.allocated)

    def allocated(self, address: int) -> None:
        allocation = rt.find(address) if self._is_lending else None
        if allocation is not None and allocation.address == address and allocation.pool is None:
            self.update(+1)
            try:
                loans.adopt(allocation, lambda: torch.UntypedStorage(allocation.size, device="cuda"))
            finally:
                self.update(-1)

    def counting(self, function: Callable[..., None], more_users: int) -> Callable[..., None]:
        @functools.wraps(function)
        def call_and_count(*arguments: Any) -> None:
            function(*arguments)
            self.update(more_users)

        return call_and_count


def lend_tensors() -> Callable[[int], None]:
    """Returns the function that PyTorch calls back."""
    lender = _Lender()
    for module in (torch._C, torch.cuda.memory):
        for name, more_users in _POOL_CALLS.items():
            if hasattr(module, name):
                setattr(module, name, lender.counting(getattr(module, name), more_users))
    rt.state.loan_watchers.append(lender.update)
    lender.update()
    return lender.allocated
