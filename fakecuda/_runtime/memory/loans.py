"""Gives each array of a client's own pool an allocation of its own, while an observer needs exact bounds.

Such a pool rounds sizes up, and cuts large blocks into chunks that it reuses. The client still takes a chunk for each
array, so the pool's figures and the device's free memory stay what they would be. But the array lies in a loan.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from fakecuda._runtime.memory import allocating
from fakecuda._runtime.memory.allocations import Allocation, find
from fakecuda._runtime.state import observers, scheduler, state

if TYPE_CHECKING:
    from fakecuda._runtime.streams.work import Work

_MOST_WAITING, _MOST_WAITING_BYTES = 64, 256 << 20


class Returned(NamedTuple):
    """A loan that queued work may still use."""

    chunk: int
    loan: Allocation
    users: list[Work]


class Broker:
    """For a pool that cannot be handed a loan's address, but can be made to ask cudaMalloc for every array."""

    def update(self) -> None:
        """`are_wanted` may have changed."""
        raise NotImplementedError

    def allocate(self, size: int) -> int | None:
        """None unless the call is its pool's."""
        raise NotImplementedError

    def free(self, address: int) -> bool:
        """Whether the memory was its own. Like the pool, it neither waits nor fails."""
        raise NotImplementedError


def are_wanted() -> bool:
    """A graph goes on using the temporary arrays of its capture, so those stay in their chunks."""
    return any(observer.needs_exact_bounds for observer in observers) and not state.captures


def lend(chunk: int, size: int) -> Allocation | None:
    """For an array that the pool has put at the address `chunk`. None if it is to stay there."""
    block = find(chunk) if size and are_wanted() else None
    if block is None or not block.is_on_device or block.sharing is not None:
        return None
    loan = _reuse_or_release(chunk, size) or allocating.allocate(block.context, size, is_backed=False)
    for observer in observers:
        observer.lent(loan, size)
    return loan


def take_back(chunk: int, loan: Allocation) -> None:
    """When the chunk goes back to its pool. Like the pool, it waits for nothing, so a finaliser may call it."""
    if not loan.freed:
        for observer in observers:
            observer.returned(loan, collected=True)
        state.allocations.returned_loans.append(Returned(chunk, loan, loan.context.tails()))


def _reuse_or_release(chunk: int, size: int) -> Allocation | None:
    """Work that still uses the chunk's last array would race with the new one's, so the two share their loan."""
    returned, reused = state.allocations.returned_loans, None
    with scheduler.lock:
        waiting = [returned.popleft() for _ in range(len(returned))]
    if len(waiting) > _MOST_WAITING or sum(each.loan.size for each in waiting) > _MOST_WAITING_BYTES:
        scheduler.settle([work for each in waiting for work in each.users])
    for each in waiting:
        if each.loan.freed:  # with its context
            continue
        is_done = all(work.done for work in each.users)
        may_race = not is_done or len(each.loan.context.streams) > 1  # another stream's may have ended by mere luck
        if reused is None and may_race and each.chunk == chunk and each.loan.size == size:
            reused = each.loan
        elif is_done:
            allocating.mark_freed(each.loan, collected=True)
            allocating.release(each.loan)
        else:
            returned.append(each)
    return reused
