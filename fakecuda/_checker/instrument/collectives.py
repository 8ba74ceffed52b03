"""Watches shuffles, votes and the other collectives of a warp."""

from __future__ import annotations

from functools import partial

from fakecuda._checker.instrument import checks
from fakecuda._checker.instrument.plan import Plan, rewrite
from fakecuda._checker.shadow.state import Collective
from fakecuda._ptx.ir import Ballot, Kernel, Match, Op, Reduce, Shuffle, SyncWarp, WarpCollective

_KINDS: dict[type[WarpCollective], Collective] = {
    Shuffle: Collective.SHUFFLE,
    Ballot: Collective.BALLOT,
    Match: Collective.COMBINATION,
    Reduce: Collective.COMBINATION,
    SyncWarp: Collective.SYNC,
}


def watch_collectives(plan: Plan, kernel: Kernel) -> None:
    rewrite(kernel, partial(_surround, plan))


def _surround(plan: Plan, op: Op) -> list[Op]:
    if not isinstance(op, WarpCollective):
        return [op]
    site, kind = plan.add_site(op), _KINDS[type(op)]
    contributed = plan.slot(op.value) if op.value else 0
    reach = checks.ReachCollective(site, kind, contributed, sources=[op.members], statement=op.statement)
    if isinstance(op, Shuffle):
        reach.shuffle_mode = op.mode
        reach.sources += op.lane_and_clamp
    received = plan.slot(op.results[0]) if op.results else 0
    return [reach, op, checks.LeaveCollective(site, kind, received, statement=op.statement)]
