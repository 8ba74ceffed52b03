"""Operations that go on after their instruction, and the waits for them. Their shared addresses are the cluster's."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import ClassVar

from fakecuda._ptx.ir.operations import Op
from fakecuda._ptx.machine import Entry, Space
from fakecuda._ptx.registers import Register


class Completion(IntEnum):
    """What a thread waits on."""

    COPY_GROUP = 0
    BULK_GROUP = 1
    MATRIX_GROUP = 2
    MBARRIER = 3


class AsyncOp(Op):
    """Its handler puts it in the block's queue. The checker follows any such operation, by the memory that it names."""

    uses_async_proxy: ClassVar[bool] = True  # so it sees ordinary stores only after a fence.proxy.async

    @property
    def writes_global(self) -> bool:
        return False

    @property
    def global_target(self) -> Register | None:
        """Where it does so, if a register says."""
        return None


@dataclass(eq=False, repr=False)
class AsyncCopy(AsyncOp):
    """cp.async. Takes the shared address, the global address, and how many bytes to read. The rest are zero."""

    size: int
    target_offset: int
    source_offset: int
    signature = "=rlr"
    uses_async_proxy = False


@dataclass(eq=False, repr=False)
class BulkCopy(AsyncOp):
    """Takes the target, the source, the size, the mbarrier unless the target is global, and a multicast's ranks."""

    to_space: Space
    from_space: Space
    is_multicast: bool
    element: int  # its bytes, in a reduction
    entry: Entry | None  # of a reduction
    signature = "=[rl][rl]rrr"

    @property
    def writes_global(self) -> bool:
        return self.to_space is Space.GLOBAL

    @property
    def global_target(self) -> Register | None:
        return self.sources[0] if self.writes_global else None


@dataclass(eq=False, repr=False)
class AsyncStore(AsyncOp):
    """st.async, or with an entry red.async. Takes the address, the mbarrier and the values."""

    element: int
    entry: Entry | None
    signature = "=rr(r{1,4}|l{1,2})"
    uses_async_proxy = False


@dataclass(eq=False, repr=False)
class ArriveWhenCopied(AsyncOp):
    """At the mbarrier in its source, once the thread's earlier cp.async are complete."""

    is_extra: bool  # the barrier is first told to wait for it too
    signature = "=r"


@dataclass(eq=False, repr=False)
class CommitGroup(Op):
    """Closes the thread's group of operations of one kind."""

    completion: Completion


@dataclass(eq=False, repr=False)
class WaitForGroups(Op):
    """Completes all but the thread's latest groups."""

    completion: Completion
    unfinished: int
    only_reads: bool = False


class Hasten(Op):
    """Comes before a test of an mbarrier, and completes what that waits for. Takes its address and the state."""

    signature = "=rl"


class ProxyFence(Op):
    """Orders the thread's accesses with those of another proxy. Only the checker can tell that one is missing."""
