"""Finds the code that an undefined value may steer with no harm yet, because all that it does is compute.

That is the two ways of a branch up to where they meet, or a look-up in a table. It passes undefinedness on to its
results, as a selection does. Otherwise `sinf` of junk would be a finding even if its result is thrown away.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from fakecuda._checker.instrument.arrays import recursive_routines
from fakecuda._checker.instrument.pointers import table_lookups
from fakecuda._ptx.analysis.liveness import Liveness
from fakecuda._ptx.ir import (
    BasicBlock,
    Branch,
    Compute,
    Exit,
    Kernel,
    Load,
    Op,
    Probe,
    Register,
    Routine,
    Space,
    Store,
    Switch,
)

_MOST_BLOCKS = 100


class TaintedBranch(NamedTuple):
    results: list[Register]
    end: BasicBlock | None  # None if it is one operation


def find_tainted_branches(kernel: Kernel) -> dict[Op, TaintedBranch]:
    """By the operation that starts them, whose first source steers."""
    branches: dict[Op, TaintedBranch] = {load: TaintedBranch(load.results, None) for load in table_lookups(kernel)}
    harmless = _harmless_blocks(kernel)
    for routine in kernel.routines:
        branches.update(_branches(routine, harmless))
    return branches


def _only_computes(op: Op) -> bool:
    if isinstance(op, Store):
        return op.space is Space.LOCAL
    return isinstance(op, Compute | Probe) or (isinstance(op, Load) and not op.observes)


def _harmless_blocks(kernel: Kernel) -> set[BasicBlock]:
    recursive = recursive_routines(kernel)
    blocks = {
        block
        for routine in kernel.routines
        for block in routine.blocks
        if routine not in recursive and not isinstance(block.end, Exit) and all(map(_only_computes, block.ops))
    }
    while calls := {block for block in blocks if block.callee and not blocks.issuperset(block.callee.blocks)}:
        blocks -= calls
    return blocks


def _branches(routine: Routine, harmless: set[BasicBlock]) -> Iterator[tuple[Op, TaintedBranch]]:
    liveness, order = Liveness(routine), {block: index for index, block in enumerate(routine.blocks)}
    for start in routine.blocks:
        if not isinstance(start.end, Branch | Switch):
            continue
        inside: set[BasicBlock] = set()
        ahead = set(start.successors)
        while len(ahead) > 1 and len(inside) < _MOST_BLOCKS:
            block = min(ahead, key=order.__getitem__)
            if block not in harmless or not block.successors:
                break
            inside.add(block)
            ahead = ahead.union(block.successors) - inside
        if len(ahead) == 1:
            end, written = ahead.pop(), {result for block in inside for op in block.ops for result in op.results}
            yield (
                start.end,
                TaintedBranch([one for one in liveness.expand(liveness.at_start[end]) if one in written], end),
            )
