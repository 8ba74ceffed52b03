"""Merges loads at constant distances from one address, as unrolled loops have, so that one check serves them all."""

from __future__ import annotations

from fakecuda._ptx.analysis.uses import count_writes
from fakecuda._ptx.ir import Compute, Load, Register, Routine, Space

_MOST_RESULTS = 4
_LONGEST_STRIDE = 1 << 16


def merge_loads(routine: Routine) -> None:
    writes = count_writes(routine)
    for block in routine.blocks:
        leaders: dict[tuple[object, ...], Load] = {}
        touched: set[Register] = set()
        kept = []
        for op in block.ops:
            touched.update(op.sources)
            if isinstance(op, Load) and _is_plain(op):
                key, (result,) = _what_must_agree(op), op.results
                may_move_up = writes[result] == 1 and result not in touched and not result.is_linkage
                if may_move_up and key in leaders and _absorb(leaders[key], op):
                    touched.add(result)
                    continue
                leaders[key] = op
            elif not isinstance(op, Compute):
                leaders.clear()
            if leaders and not touched.isdisjoint(op.results):
                leaders = {key: load for key, load in leaders.items() if set(op.results).isdisjoint(load.sources)}
            if len(leaders) > 2 * _MOST_RESULTS:  # a load that moves far up holds its row for long
                del leaders[next(iter(leaders))]
            touched.update(op.results)
            kept.append(op)
        block.ops = kept


def _is_plain(load: Load) -> bool:
    return not load.observes and len(load.results) == 1 and load.size >= 4 and load.space is not Space.LOCAL


def _what_must_agree(load: Load) -> tuple[object, ...]:
    """The line too, so that a fault names the right one."""
    return load.address, load.index, load.scale, load.space, load.size, load.line()


def _absorb(leader: Load, load: Load) -> bool:
    count, gap = len(leader.results), load.offset - leader.offset
    stride = leader.stride or gap
    is_next = gap == stride * count and 0 < stride <= _LONGEST_STRIDE and not stride % load.size
    if not is_next or count == _MOST_RESULTS:
        return False
    leader.stride, leader.results = stride, leader.results + load.results
    return True
