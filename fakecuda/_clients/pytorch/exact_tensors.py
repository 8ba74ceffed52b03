"""While the checker is on, each tensor lies in a loan, which has its exact size.

PyTorch's allocator then has its cache turned off, and calls cudaMalloc for each tensor. That call takes a block of the
cache, so the allocator's figures stay what they would be, and answers with a loan for it.
"""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any

import torch

from fakecuda import _runtime as rt
from fakecuda._compile.locations.native_callers import calling_files
from fakecuda._runtime.memory import loans

_POOL_CALLS = {
    "_cuda_beginAllocateCurrentThreadToPool": 1,
    "_cuda_beginAllocateToPool": 1,
    "_cuda_endAllocateToPool": -1,
}
# `record_stream` does not reach a loan's block, so two tensors that share one need not race.
_NO_SHARED_CHUNK = 0


class _Broker(loans.Broker):
    def __init__(self) -> None:
        self._is_lending = False
        self._cache_users = 0  # private pools in use, and our own requests for blocks
        self._lock = threading.RLock()
        self._held: dict[int, tuple[torch.UntypedStorage, rt.Allocation | None]] = {}  # by the tensors' addresses

    def update(self, more_users: int = 0) -> None:
        with self._lock:
            self._cache_users += more_users
            is_wanted = loans.are_wanted() and not self._cache_users
            if is_wanted != self._is_lending:
                self._is_lending = is_wanted
                torch._C._cuda_cudaCachingAllocator_enable(not is_wanted)

    def allocate(self, size: int) -> int | None:
        if not (self._is_lending and size and _is_called_by_allocator()):
            return None
        self.update(+1)
        try:
            block = torch.UntypedStorage(size, device="cuda")
        except RuntimeError:  # the plain call then fails for the same reason
            return None
        finally:
            self.update(-1)
        loan = loans.lend(block.data_ptr(), size)
        address: int = block.data_ptr() if loan is None else loan.address
        self._held[address] = block, loan
        return address

    def free(self, address: int) -> bool:
        block, loan = self._held.pop(address, (None, None))
        if loan is not None:
            loans.take_back(_NO_SHARED_CHUNK, loan)
        return block is not None

    def counting(self, function: Callable[..., None], more_users: int) -> Callable[..., None]:
        @functools.wraps(function)
        def call_and_count(*arguments: Any) -> None:
            function(*arguments)
            self.update(more_users)

        return call_and_count


def _is_called_by_allocator() -> bool:
    callers = (path for path in calling_files() if "/fakecuda/_native/" not in path)
    return next(callers, "").endswith("/libc10_cuda.so")


def lend_tensors() -> None:
    broker = _Broker()
    for module in (torch._C, torch.cuda.memory):
        for name, more_users in _POOL_CALLS.items():
            if hasattr(module, name):
                setattr(module, name, broker.counting(getattr(module, name), more_users))
    rt.state.loan_brokers.append(broker)
    broker.update()
