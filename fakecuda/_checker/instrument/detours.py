"""Finds the code that an undefined value may steer with no harm yet, because all that it does is compute.

Such a detour is the two ways of a branch up to where they meet, or a look-up in a table. It passes undefinedness on to
its results, as a selection does. Otherwise `sinf` of junk would be a finding even if its result is thrown away.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from fakecuda._checker.instrument.arrays import recursive_routines
from fakecuda._checker.instrument.pointers import table_lookups
from fakecuda._ptx.analysis.liveness import Liveness
from fakecuda._ptx.ir import BasicBlock, Effect, Kernel, Op, Register, Routine, Space

_MOST_BLOCKS = 100


class Detour(NamedTuple):
    results: list[Register]
    end: BasicBlock | None  # None if it is one operation


def find_detours(kernel: Kernel) -> dict[Op, Detour]:
    """By the operation that starts them, whose first source steers."""
    detours = {load: Detour(load.results, None) for load in table_lookups(kernel)}
    harmless = _harmless_blocks(kernel)
    for routine in kernel.routines:
        detours.update(_branches(routine, harmless))
    return detours


def _only_computes(op: Op) -> bool:
    if op.kind == "store":
        return op.arguments[0] == Space.LOCAL
    return (
        op.kind == "lanes"
        or op.kind.startswith("counting.")
        or (op.kind == "load" and op.effect is not Effect.OBSERVES)
    )


def _harmless_blocks(kernel: Kernel) -> set[BasicBlock]:
    recursive = recursive_routines(kernel)
    blocks = {
        block
        for routine in kernel.routines
        for block in routine.blocks
        if routine not in recursive and block.end.kind != "exit" and all(map(_only_computes, block.ops))
    }
    while calls := {block for block in blocks if block.callee and not blocks.issuperset(block.callee.blocks)}:
        blocks -= calls
    return blocks


def _branches(routine: Routine, harmless: set[BasicBlock]) -> Iterator[tuple[Op, Detour]]:
    liveness, order = Liveness(routine), {block: index for index, block in enumerate(routine.blocks)}
    for start in routine.blocks:
        if start.end.kind not in ("branch", "switch"):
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
            yield start.end, Detour([one for one in liveness.expand(liveness.at_start[end]) if one in written], end)
