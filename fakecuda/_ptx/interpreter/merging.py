"""Merges loads at constant distances from one address, as unrolled loops have, so that one check serves them all."""

from __future__ import annotations

from fakecuda._ptx.analysis.uses import count_writes
from fakecuda._ptx.ir import Effect, Op, Register, Routine, Space

_MOST_RESULTS = 4
_LONGEST_DISTANCE = 1 << 16
_SPACE, _OFFSET, _SIZE, _DISTANCE, _SCALE = 0, 1, 2, 3, 5


def merge_loads(routine: Routine) -> None:
    writes = count_writes(routine)
    for block in routine.blocks:
        leaders: dict[tuple[object, ...], Op] = {}
        touched: set[Register] = set()
        kept = []
        for op in block.ops:
            touched.update(op.sources)
            if _is_plain_load(op):
                key, (result,) = _what_must_agree(op), op.results
                may_move_up = writes[result] == 1 and result not in touched and not result.is_linkage
                if may_move_up and key in leaders and _absorb(leaders[key], op):
                    touched.add(result)
                    continue
                leaders[key] = op
            elif op.kind != "lanes":
                leaders.clear()
            if leaders and not touched.isdisjoint(op.results):
                leaders = {key: load for key, load in leaders.items() if set(op.results).isdisjoint(load.sources)}
            if len(leaders) > 2 * _MOST_RESULTS:  # a load that moves far up holds its row for long
                del leaders[next(iter(leaders))]
            touched.update(op.results)
            kept.append(op)
        block.ops = kept


def _is_plain_load(op: Op) -> bool:
    is_single = op.kind == "load" and op.effect is Effect.ACTS and len(op.results) == 1
    return is_single and op.arguments[_SIZE] >= 4 and op.arguments[_SPACE] != Space.LOCAL


def _what_must_agree(load: Op) -> tuple[object, ...]:
    """The line too, so that a fault names the right one."""
    return *load.sources, load.arguments[_SPACE], load.arguments[_SIZE], load.arguments[_SCALE:], load.line()


def _absorb(leader: Op, load: Op) -> bool:
    count = len(leader.results)
    gap = load.arguments[_OFFSET] - leader.arguments[_OFFSET]
    distance = gap if count == 1 else leader.arguments[_DISTANCE]
    is_next = gap == distance * count and 0 < distance <= _LONGEST_DISTANCE and not distance % load.arguments[_SIZE]
    if not is_next or count == _MOST_RESULTS:
        return False
    leader.kind, leader.results = "spaced_load", leader.results + load.results
    leader.arguments = (*leader.arguments[:_DISTANCE], distance, *leader.arguments[_DISTANCE + 1 :])
    return True
