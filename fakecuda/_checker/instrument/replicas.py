"""Finds the threads of a Triton kernel in which a load's value can matter.

A block with fewer elements than there are threads is loaded and computed by all of them, and stored by the first few.
The others' loads are no reads as far as races go. What tells them apart depends only on the thread's index, so it is
computed again at the start of the kernel.
"""

from __future__ import annotations

from collections import defaultdict
from functools import reduce
from typing import NamedTuple

from fakecuda._ptx.ir import (
    Ballot,
    BasicBlock,
    Branch,
    Compute,
    Kernel,
    Load,
    Op,
    Preset,
    Reduce,
    Register,
    Shuffle,
    Space,
    is_move,
)
from fakecuda._ptx.table import lane_op

_MOST_CONDITIONS = 16  # of one value; with more it counts in every thread


class _Condition(NamedTuple):
    predicates: frozenset[Register]  # all are true
    in_any_lane: bool = False  # of the warp, since the value is shuffled


_ALWAYS = _Condition(frozenset())


class Replicas(NamedTuple):
    guards: dict[Op, Register]  # true where the load counts
    prologue: list[Op]  # computes them


def find_replicas(kernel: Kernel) -> Replicas:
    flow = _Flow(kernel)
    prologue = _Prologue(kernel, flow.early)
    guards: dict[Op, Register] = {}
    for op in kernel.main.ops():
        if isinstance(op, Load) and op.space is Space.GLOBAL and not op.observes:
            conditions = frozenset().union(*(flow.needs[result] for result in op.results))
            if conditions and _ALWAYS not in conditions:
                guards[op] = prologue.any_of(conditions)
    return Replicas(guards, prologue.ops)


class _Flow:
    def __init__(self, kernel: Kernel) -> None:
        self._writers: defaultdict[Register, list[Op]] = defaultdict(list)
        for op in kernel.main.ops():
            for result in op.results:
                self._writers[result].append(op)
        self.early: dict[Register, Compute] = {}  # the values that follow from the launch and the indices alone
        self._of_thread_alone: set[Register] = set()
        self._numbers: dict[Register, object] = {}  # the same for equal values
        self._made: dict[Op, object] = {}
        self._expressions: dict[object, Op] = {}
        for op in kernel.main.ops() * 2:  # a use may lie before the last of its value's writers
            self._note_if_early(op)
        self.needs: defaultdict[Register, set[_Condition]] = defaultdict(set)  # under which each value has an effect
        guards = self._guards(kernel.main.blocks)
        for block in kernel.main.blocks:
            for op in block.all_ops():
                if not _passes_values_on(op):
                    condition = self._implied(op.sources[0]) if isinstance(op, Branch) else guards.get(block, _ALWAYS)
                    self._require(op.sources, condition)

    def _note_if_early(self, op: Op) -> None:
        """LLVM may compute one value on each side of a branch."""
        if not isinstance(op, Compute) or any(each.preset is None and each not in self.early for each in op.sources):
            return
        (result,) = op.results
        sources = tuple(self._numbers.get(source, source) for source in op.sources)
        self._made[op] = sources[0] if is_move(op) else self._expressions.setdefault((op.computes, sources), op)
        if all(self._made.get(writer) is self._made[op] for writer in self._writers[result]):
            self.early[result], self._numbers[result] = op, self._made[op]
            if all(
                source.preset in (Preset.CONSTANT, Preset.THREAD_INDEX) or source in self._of_thread_alone
                for source in op.sources
            ):
                self._of_thread_alone.add(result)

    def _guards(self, blocks: list[BasicBlock]) -> dict[BasicBlock, _Condition]:
        entries: defaultdict[BasicBlock, list[BasicBlock]] = defaultdict(list)
        for block in blocks:
            for successor in block.successors:
                entries[successor].append(block)
        return {
            block: self._implied(entry.end.sources[0])
            for block, (entry, *others) in entries.items()
            if not others and isinstance(entry.end, Branch) and entry.successors[0] is block
        }

    def _implied(self, predicate: Register) -> _Condition:
        """LLVM merges `thread == 0` with a program's own test for zero. Other masks are many, and tell nothing."""
        found, pending = set(), [predicate]
        while pending:
            value = pending.pop()
            writers = self._writers[value]
            is_one_value = len(writers) == 1 or value in self.early
            if is_one_value and writers[0].computes in ("and.pred", "mov.pred"):
                pending += writers[0].sources
            elif value in self._of_thread_alone or (value in self.early and "setp.eq" in writers[0].computes):
                found.add(value)
        return _Condition(frozenset(found))

    def _require(self, values: list[Register], condition: _Condition) -> None:
        pending = [(value, condition) for value in values]
        while pending:
            value, condition = pending.pop()
            needs = self.needs[value]
            if _ALWAYS in needs or condition in needs:
                continue
            if len(needs) == _MOST_CONDITIONS or not condition.predicates:
                condition = _ALWAYS
            needs.add(condition)
            for op in filter(_passes_values_on, self._writers[value]):
                inherited = condition._replace(in_any_lane=True) if isinstance(op, Shuffle | Reduce) else condition
                pending += [(source, inherited) for source in op.sources]


def _passes_values_on(op: Op) -> bool:
    return isinstance(op, Compute | Shuffle | Reduce | Load)


class _Prologue:
    def __init__(self, kernel: Kernel, early: dict[Register, Compute]) -> None:
        self._kernel, self._early = kernel, early
        self.ops: list[Op] = []
        self._known: dict[object, Register] = {}

    def any_of(self, conditions: frozenset[_Condition]) -> Register:
        if conditions not in self._known:
            self._known[conditions] = self._combine("or.pred", [self._test(each) for each in conditions])
        return self._known[conditions]

    def _test(self, condition: _Condition) -> Register:
        holds = self._combine("and.pred", [self._copy(each) for each in condition.predicates])
        if not condition.in_any_lane:
            return holds
        lanes = Register(32)
        self.ops.append(Ballot(results=[lanes], sources=[self._kernel.constant(32, -1), holds]))
        return self._predicate("setp.ne.u32", lanes, self._kernel.constant(32, 0))

    def _combine(self, name: str, predicates: list[Register]) -> Register:
        return reduce(lambda one, other: self._predicate(name, one, other), predicates)

    def _predicate(self, name: str, *sources: Register) -> Register:
        self.ops.append(lane_op(name, Register(1), list(sources), None))
        return self.ops[-1].results[0]

    def _copy(self, value: Register) -> Register:
        if value.preset is not None:
            return value
        if value not in self._known:
            sources = [self._copy(source) for source in self._early[value].sources]
            self._known[value] = Register(value.bits)
            self.ops.append(Compute(self._early[value].entry, results=[self._known[value]], sources=sources))
        return self._known[value]
