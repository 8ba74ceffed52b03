"""Skips the step that gives a NaN the GPU's bits, for results that only further arithmetic reads."""

from __future__ import annotations

from collections import defaultdict
from functools import cache

from fakecuda._ptx.ir import Compute, Entry, Register, Routine, is_move
from fakecuda._ptx.table import find_entry

_BLIND_TO_NAN_BITS = {"add", "sub", "mul", "fma", "mad", "div", "neg", "abs", "setp", "any_nan"}
_BLIND_TO_NAN_BITS |= {"sqrt", "rsqrt", "rcp", "ex2", "lg2", "sin", "cos"}


@cache
def _is_blind(entry: Entry) -> bool:
    return entry.name.partition(".")[0] in _BLIND_TO_NAN_BITS and set(entry.sources) == {"f32"}


@cache
def _relaxed(entry: Entry) -> Entry | None:
    return find_entry("any_nan." + entry.name.replace(".rn.", ".")) if entry.result == "f32" else None


def relax_nans(routine: Routine) -> None:
    exposed: set[Register] = set()
    copied: defaultdict[Register, list[Register]] = defaultdict(list)
    for op in routine.ops():
        if is_move(op) and not op.results[0].is_linkage:
            copied[op.results[0]].append(op.sources[0])
        elif not (isinstance(op, Compute) and _is_blind(op.entry)):
            exposed.update(op.sources)
    pending = list(exposed)
    while pending:
        sources = copied.pop(pending.pop(), [])
        exposed.update(sources)
        pending += sources
    for block in routine.blocks:
        overwritten_unseen: set[Register] = set()  # as an accumulator is, in all but its last step
        for op in reversed(block.all_ops()):
            if isinstance(op, Compute) and (op.results[0] not in exposed or op.results[0] in overwritten_unseen):
                op.entry = _relaxed(op.entry) or op.entry
            overwritten_unseen.update(op.results)
            if not (isinstance(op, Compute) and _is_blind(op.entry)):
                overwritten_unseen.difference_update(op.sources)
