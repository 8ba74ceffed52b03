"""Watches the instructions at which the lanes of a warp meet."""

from __future__ import annotations

from functools import partial

from fakecuda._checker.instrument.plan import Plan, check_op, rewrite
from fakecuda._checker.shadow.state import Collective
from fakecuda._ptx.ir import Kernel, Op

MEETINGS = {
    "shuffle": Collective.SHUFFLE,
    "ballot": Collective.BALLOT,
    "match": Collective.COMBINATION,
    "reduce": Collective.COMBINATION,
    "sync_warp": Collective.SYNC,
}


def watch_meetings(plan: Plan, kernel: Kernel) -> None:
    rewrite(kernel, partial(_surround, plan))


def _surround(plan: Plan, op: Op) -> list[Op]:
    if op.kind not in MEETINGS:
        return [op]
    site, meeting = plan.add_site(op), MEETINGS[op.kind]
    mask, *operands = op.sources
    brought = plan.slot(operands[0]) if operands else 0
    taken = plan.slot(op.results[0]) if op.results else 0
    return [
        check_op("reach_meeting", op, site, meeting, brought, *op.arguments[:1], sources=[mask, *operands[1:]]),
        op,
        check_op("leave_meeting", op, site, meeting, taken),
    ]
