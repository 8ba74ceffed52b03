"""Gives each asynchronous operation its sites, and watches the proxy fences."""

from __future__ import annotations

from functools import partial

from fakecuda._checker.instrument import checks
from fakecuda._checker.instrument.plan import Plan, rewrite
from fakecuda._checker.instrument.pointers import ASYNC_WRITE_SHIFT
from fakecuda._checker.shadow.state import Mode
from fakecuda._ptx.ir import AsyncCopy, AsyncOp, Hasten, Kernel, Op, ProxyFence, Space

_WORD = 4


def watch_asynchrony(plan: Plan, kernel: Kernel) -> None:
    rewrite(kernel, partial(_surround, plan))


def _surround(plan: Plan, op: Op) -> list[Op]:
    plan.has_releases |= isinstance(op, Hasten)
    if isinstance(op, ProxyFence):
        return [op, checks.FenceProxy(statement=op.statement)]
    if not isinstance(op, AsyncOp):
        return [op]
    plan.has_asynchrony, plan.shared_shift = True, min(plan.shared_shift, ASYNC_WRITE_SHIFT)
    first = len(plan.sites)
    for mode in (Mode.PLAIN_READ, Mode.PLAIN_WRITE, Mode.ATOMIC):
        site = plan.sites[plan.add_site(op)]
        site.mode, site.space, site.is_async, site.uses_async_proxy = mode, Space.GENERIC, True, op.uses_async_proxy
        site.size, site.count = _WORD, op.size // _WORD if isinstance(op, AsyncCopy) else 0
        if mode is Mode.PLAIN_READ or op.writes_global:
            plan.give_mark(site)
            plan.marked_constants[site.mark] = None
    return [checks.BeginAsync(first, statement=op.statement), op]
