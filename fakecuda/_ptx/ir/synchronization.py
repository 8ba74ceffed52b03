"""The barriers of a block and of a cluster, dependent launches, and the collectives of a warp."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from fakecuda._ptx.ir.operations import Op
from fakecuda._ptx.machine import Entry
from fakecuda._ptx.registers import Register

NAMED_BARRIERS = 16


class BarrierOp(Op):
    """An arrival at one of the block's barriers."""

    is_of_warpgroup = False

    @property
    def number(self) -> Register:
        return self.sources[0]

    @property
    def threads(self) -> Register:
        """How many it waits for. Zero stands for all that have not exited."""
        return self.sources[1]


@dataclass(eq=False, repr=False)
class Barrier(BarrierOp):
    """Arrives and waits. With a predicate, it gives the count of the threads in which that is true."""

    is_bar: bool = False  # as __syncthreads() is. Unlike `barrier`, all threads must reach the same instruction
    signature = "=rr|r=rrp"
    waits = True


class WarpgroupBarrier(Barrier):
    """The program cannot name it. Its number is that of the warpgroup, after those of the named barriers."""

    is_of_warpgroup = True


class Arrive(BarrierOp):
    """Arrives and goes on."""

    signature = "=rr"


@dataclass(eq=False, repr=False)
class ClusterArrive(Op):
    """At the cluster's barrier, which waits for all its threads that have not exited."""

    releases: bool


class ClusterWait(Op):
    """Until the phase in which the thread arrived has ended."""

    waits = True


class LaunchDependents(Op):
    """As far as this block goes, a dependent launch may start."""

    waits = True


class AwaitGrid(Op):
    """Until the launch that this one depends on has ended."""

    waits = True


class ActiveMask(Op):
    """Gives the lanes that run it together."""

    signature = "r="


class WarpCollective(Op):
    """Waits for the lanes in a mask."""

    waits = True

    @property
    def members(self) -> Register:
        return self.sources[0]

    @property
    def value(self) -> Register | None:
        """What each lane contributes."""
        return self.sources[1] if len(self.sources) > 1 else None


class SyncWarp(WarpCollective):
    """Only waits."""

    signature = "=r"


class ShuffleMode(IntEnum):
    IDX = 0
    UP = 1
    DOWN = 2
    BFLY = 3


@dataclass(eq=False, repr=False)
class Shuffle(WarpCollective):
    """Gives another lane's value."""

    mode: ShuffleMode
    signature = "r=rrrr"

    @property
    def lane_and_clamp(self) -> list[Register]:
        return self.sources[2:]


class Ballot(WarpCollective):
    """Gives the members whose predicate is true."""

    signature = "r=rp"


class Match(WarpCollective):
    """Gives the members that have the same value."""

    signature = "r=rr"


@dataclass(eq=False, repr=False)
class Reduce(WarpCollective):
    """Combines the members' values."""

    entry: Entry
    signature = "r=rr"
