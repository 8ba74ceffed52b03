"""Finds the loads that the compiler may have moved out of their condition, and the places where their values count.

It turns `t == 0 ? total : 0` into a load by all threads, when the address is a constant. Only those that go on to use
the value have read it as far as races go.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple

from fakecuda._ptx.ir import (
    Branch,
    Compute,
    Exit,
    Jump,
    Kernel,
    Load,
    Op,
    Order,
    Preset,
    Probe,
    Register,
    Routine,
    Store,
    Switch,
)

_MOST_STEPS = 32


class Use(NamedTuple):
    op: Op
    guard: Register | None = None
    sense: bool = True  # the guard's value in the lanes that use it


def find_speculations(kernel: Kernel) -> dict[Op, list[Use]]:
    found: dict[Op, list[Use]] = {}
    for routine in kernel.routines:
        loads = [op for op in routine.ops() if isinstance(op, Load) and _is_plain(op)]
        if loads := [op for op in loads if op.address.preset is Preset.CONSTANT and len(op.results) == 1]:
            flow = _Flow(routine)
            found.update((load, uses) for load in loads if (uses := flow.conditional_uses(load)))
    return found


def _is_plain(op: Op) -> bool:
    """Whether it orders nothing, so that a load may as well come after it."""
    if isinstance(op, Load | Store):
        return op.order is Order.WEAK and not op.observes
    return isinstance(op, Compute | Probe | Jump | Branch | Switch | Exit)


def _guarded_use(op: Op, value: Register) -> Use | None:
    name = op.computes if op.sources.count(value) == 1 else ""
    if name.startswith("selp.") and value is not op.sources[2]:
        return Use(op, op.sources[2], value is op.sources[0])
    if name in ("and.pred", "or.pred"):
        return Use(op, op.sources[value is op.sources[0]], name == "and.pred")
    return None


class _Flow:
    def __init__(self, routine: Routine) -> None:
        self._ops = list(routine.ops())
        self._index = {op: index for index, op in enumerate(self._ops)}
        self._block = {op: block for block in routine.blocks for op in block.all_ops()}
        self._loops = [
            (self._index[loop.blocks[0].all_ops()[0]], self._index[loop.blocks[-1].end]) for loop in routine.loops
        ]
        self._writers = Counter(result for op in self._ops for result in op.results)
        self._readers: defaultdict[Register, list[Op]] = defaultdict(list)
        for op in self._ops:
            for source in set(op.sources):
                self._readers[source].append(op)

    def conditional_uses(self, load: Op) -> list[Use]:
        """None at all if every thread that runs the load may use it."""
        uses: list[Use] = []
        pending = list(load.results)
        for _ in range(_MOST_STEPS):
            if not pending:
                return uses if all(self._is_undisturbed(load, use.op) for use in uses) else []
            value = pending.pop()
            if self._writers[value] > 1:
                break
            for op in self._readers[value]:
                if use := _guarded_use(op, value):
                    uses.append(use)
                elif self._block[op] is not self._block[load]:
                    uses.append(Use(op))
                elif isinstance(op, Compute):
                    pending += op.results
                else:
                    return []
        return []

    def _is_undisturbed(self, load: Op, use: Op) -> bool:
        start, end = self._index[load], self._index[use]
        last = max([end, *(last for first, last in self._loops if start < first <= end <= last)])
        return start < end and all(map(_is_plain, self._ops[start : last + (last > end)]))
