"""Watches barriers and fences."""

from __future__ import annotations

from functools import partial

from fakecuda._checker.instrument import checks
from fakecuda._checker.instrument.plan import Plan, blocks_of, rewrite
from fakecuda._ptx.ir import (
    Barrier,
    BarrierOp,
    ClusterArrive,
    ClusterWait,
    Fence,
    Kernel,
    Op,
    Order,
    Register,
    Scope,
    is_number,
)


def watch_barriers(plan: Plan, kernel: Kernel) -> None:
    rewrite(kernel, partial(_surround, plan))
    _follow_calls(plan, kernel)


def _follow_calls(plan: Plan, kernel: Kernel) -> None:
    """A barrier in a function that is not inlined is a different one for each call, as it would be if it were."""
    waiting = {routine for routine in kernel.routines if any(isinstance(op, Barrier) for op in routine.ops())}
    while callers := {routine for routine in kernel.routines if waiting.intersection(routine.callees())} - waiting:
        waiting |= callers
    for block in blocks_of(kernel):
        if block.callee in waiting:
            site = plan.add_site(block.end)
            block.ops.append(checks.FollowCall(site, 1, statement=block.end.statement))
            block.successors[0].ops.insert(0, checks.FollowCall(site, -1, statement=block.end.statement))


def _surround(plan: Plan, op: Op) -> list[Op]:
    statement = op.statement
    if isinstance(op, Fence) and op.order is not Order.ACQUIRE:  # which publishes nothing
        plan.has_releases = True
        return [op, checks.Release(op.scope > Scope.CTA, statement=statement)]
    if isinstance(op, ClusterArrive):
        return [checks.ReachClusterBarrier(op.releases, statement=statement), op]
    if isinstance(op, ClusterWait):
        return [op, checks.LeaveClusterBarrier(statement=statement)]
    if not isinstance(op, BarrierOp):
        return [op]
    if isinstance(op, Barrier) and _is_zero(op.threads):
        reach = checks.ReachBarrier(plan.add_site(op), op.is_bar and _is_zero(op.number), statement=statement)
        return [reach, op, checks.LeaveBarrier(statement=statement)]
    plan.has_releases = True
    leaving = [checks.LeaveNamedBarrier(sources=[op.number], statement=statement)] if op.waits else []
    return [checks.ReachNamedBarrier(sources=[op.number], statement=statement), op, *leaving]


def _is_zero(register: Register) -> bool:
    return is_number(register) and not register.value
