"""The operations that call the handlers in `handlers`. A site indexes the plan's list, and a slot is a shadow's."""

from __future__ import annotations

from dataclasses import dataclass

from fakecuda._checker.shadow.state import Collective, Problem
from fakecuda._ptx.ir import Hook, ShuffleMode


class Check(Hook):
    """An operation of the checker."""


class StartKernel(Check):
    """The first thing that a warp runs."""

    handler = "check.start"


@dataclass(eq=False, repr=False)
class EnterFrame(Check):
    """Makes a routine's local variables undefined. It takes the frame's address."""

    routine: int
    start: int
    end: int
    handler = "check.enter"
    signature = "=r"


@dataclass(eq=False, repr=False)
class CheckAccess(Check):
    """Takes the address. Outside global memory it gives the one that the access is to use, without the window."""

    site: int
    offset: int
    alignment: int
    signature = "[rl]?=[rl]"


class CheckLoad(CheckAccess):
    """Comes just before a load."""

    handler = "check.load"


class CheckStore(CheckAccess):
    """Comes just before a store."""

    handler = "check.store"


class CheckAtomic(CheckAccess):
    """Comes just before an atomic."""

    handler = "check.atomic"


@dataclass(eq=False, repr=False)
class CheckFetch(Check):
    """Comes just before a texture fetch."""

    site: int
    handler = "check.fetch"


class TrustArray(Check):
    """Takes an address in a CUDA array, which is about to get a store that is not followed."""

    handler = "check.trust_array"
    signature = "=l"


@dataclass(eq=False, repr=False)
class BeginAsync(Check):
    """Comes just before an asynchronous operation, which has three sites: for its reads, writes and updates."""

    site: int
    handler = "check.begin_async"


class FenceProxy(Check):
    """After a proxy fence."""

    handler = "check.fence_proxy"


@dataclass(eq=False, repr=False)
class LateRead(CheckAccess):
    """The lanes in which the predicate equals `sense` use what was loaded speculatively."""

    sense: bool
    handler = "check.read"
    signature = "=[rl]p"


@dataclass(eq=False, repr=False)
class CheckMalloc(Check):
    """Comes just before a malloc."""

    site: int
    handler = "check.malloc"


@dataclass(eq=False, repr=False)
class CheckFree(Check):
    """Comes just before a free."""

    site: int
    handler = "check.free"


@dataclass(eq=False, repr=False)
class FollowCall(Check):
    """Adds a call to a thread's path, or takes it off."""

    site: int
    step: int  # 1 or -1
    handler = "check.call"


@dataclass(eq=False, repr=False)
class ReachBarrier(Check):
    """Before a barrier for the whole block."""

    site: int
    is_syncthreads: bool
    handler = "check.reach_barrier"


class LeaveBarrier(Check):
    """After it."""

    handler = "check.leave_barrier"


class ReachNamedBarrier(Check):
    """Before a barrier for some of the threads. It takes the number."""

    handler = "check.reach_named"
    signature = "=r"


class LeaveNamedBarrier(Check):
    """After it."""

    handler = "check.leave_named"
    signature = "=r"


@dataclass(eq=False, repr=False)
class ReachClusterBarrier(Check):
    """Before an arrival at the cluster's barrier."""

    releases: bool
    handler = "check.reach_cluster"


class LeaveClusterBarrier(Check):
    """After the wait for it."""

    handler = "check.leave_cluster"


@dataclass(eq=False, repr=False)
class Release(Check):
    """After a fence that publishes the thread's stores."""

    is_device_wide: bool
    handler = "check.fence"


@dataclass(eq=False, repr=False)
class HangIf(Check):
    """The lanes in which the predicate equals `sense` would loop for ever."""

    sense: bool
    handler = "check.hang_if"
    signature = "=p"


@dataclass(eq=False, repr=False)
class ReachCollective(Check):
    """Takes the mask, and a shuffle's lane and clamp."""

    site: int
    collective: Collective
    slot: int  # of what the lane contributes
    shuffle_mode: ShuffleMode = ShuffleMode.IDX
    handler = "check.reach_collective"
    signature = "=r(rr)?"


@dataclass(eq=False, repr=False)
class LeaveCollective(Check):
    """Passes on the definedness of what the lane got."""

    site: int
    collective: Collective
    slot: int
    handler = "check.leave_collective"


@dataclass(eq=False, repr=False)
class ComputeShadow(Check):
    """Takes the sources of a `Compute`, and finds the definedness of its result."""

    recipe: int
    result_slot: int
    first_slot: int = 0
    second_slot: int = 0
    third_slot: int = 0
    fourth_slot: int = 0
    handler = "check.compute"
    signature = "=[prl]{0,4}"


@dataclass(eq=False, repr=False)
class Define(Check):
    """Marks a range of slots as defined."""

    start: int
    end: int
    handler = "check.define"


@dataclass(eq=False, repr=False)
class Undefine(Check):
    """Marks a register that has not been written yet."""

    site: int
    slot: int
    handler = "check.undefine"


@dataclass(eq=False, repr=False)
class RequireDefined(Check):
    """Reports `problem` in the lanes where the slot is undefined."""

    site: int
    slot: int
    problem: Problem
    handler = "check.require"


@dataclass(eq=False, repr=False)
class BeginTaintedBranch(Check):
    """The slot steers the branch."""

    site: int
    slot: int
    handler = "check.begin_tainted_branch"


@dataclass(eq=False, repr=False)
class EndTaintedBranch(Check):
    """The slot is a result of the branch. Slot zero ends it."""

    site: int
    slot: int
    handler = "check.end_tainted_branch"


@dataclass(eq=False, repr=False)
class CheckProductRegisters(Check):
    """Reports the wgmma whose registers the operation before this has used too soon."""

    site: int
    handler = "check.product_registers"


@dataclass(eq=False, repr=False)
class CheckTensorMap(Check):
    """Reports a map that is not as the block knows it."""

    site: int
    handler = "check.tensor_map"
    signature = "=l"
