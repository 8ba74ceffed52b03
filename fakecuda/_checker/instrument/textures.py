"""Watches texture fetches, and the stores to a surface that are not ordinary ones."""

from __future__ import annotations

from functools import partial

from fakecuda._checker.instrument import checks
from fakecuda._checker.instrument.plan import Plan, rewrite
from fakecuda._checker.shadow.state import MAX_ELEMENTS
from fakecuda._ptx.ir import FetchTexture, Kernel, MoveUnaligned, Op, Space, StoreTexel


def watch_textures(plan: Plan, kernel: Kernel) -> None:
    rewrite(kernel, partial(_surround, plan))


def _surround(plan: Plan, op: Op) -> list[Op]:
    if isinstance(op, StoreTexel | MoveUnaligned) and not op.results:
        return [checks.TrustArray(sources=op.sources[:1], statement=op.statement), op]
    if not isinstance(op, FetchTexture):
        return [op]
    index = plan.add_site(op)
    site = plan.sites[index]
    site.space, site.address_slot = Space.GLOBAL, plan.slot(op.sources[0])
    site.result_slots = [*map(plan.slot, op.results), *[0] * (MAX_ELEMENTS - len(op.results))]
    plan.give_mark(site)
    return [checks.CheckFetch(index, statement=op.statement), op]
