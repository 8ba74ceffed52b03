"""Watches what the spans of an asynchronous operation do not show: a wgmma's registers, and a copy's tensor map."""

from __future__ import annotations

from functools import partial

from fakecuda._checker.instrument import checks
from fakecuda._checker.instrument.plan import Plan, rewrite
from fakecuda._ptx.ir import DisturbProduct, Kernel, Op, TensorCopy, WarpgroupProduct


def watch_products_and_maps(plan: Plan, kernel: Kernel) -> None:
    rewrite(kernel, partial(_surround, plan))


def _surround(plan: Plan, op: Op) -> list[Op]:
    if isinstance(op, TensorCopy):
        return [checks.CheckTensorMap(plan.add_site(op), sources=op.sources[:1], statement=op.statement), op]
    if isinstance(op, DisturbProduct) or (isinstance(op, WarpgroupProduct) and not op.a_is_shared):
        return [op, checks.CheckProductRegisters(plan.add_site(op), statement=op.statement)]
    return [op]
