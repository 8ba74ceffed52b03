"""Finds the loads whose readers can take their lanes straight from memory, because nothing writes it in between."""

from __future__ import annotations

from collections import defaultdict

from fakecuda._ptx.analysis.uses import count_reads, count_writes
from fakecuda._ptx.ir import Effect, Op, Register, Routine, Space

_MAY_BORROW_ARGUMENT = 4


def alias_loads(routine: Routine) -> None:
    reads, writes = count_reads(routine), count_writes(routine)
    for block in routine.blocks:
        pending: dict[Register, tuple[Op, int]] = {}  # each load, and how many reads of it are still to come
        loaded_from: defaultdict[int, list[Register]] = defaultdict(list)  # by the space
        for op in block.ops:
            if op.kind == "store" and op.arguments[0] != Space.GENERIC:
                for register in loaded_from.pop(op.arguments[0], ()):
                    pending.pop(register, None)
            elif op.kind not in ("lanes", "load", "spaced_load"):
                pending.clear()
            # An address is never borrowed: another thread could change it after it was checked.
            values = op.sources if op.kind == "lanes" else op.sources[1:2] if op.kind == "store" else []
            for source in values:
                if source in pending:
                    load, remaining = pending.pop(source)
                    if remaining > 1:
                        pending[source] = load, remaining - 1
                    else:
                        _allow(load, source)
            for result in op.results if _is_candidate(op) else ():
                # Two reads of global memory could disagree, where a racing kernel counts on having read it once.
                if writes[result] == 1 and (op.arguments[0] == Space.SHARED or reads[result] == 1):
                    pending[result] = op, reads[result]
                    loaded_from[op.arguments[0]].append(result)


def _is_candidate(op: Op) -> bool:
    is_plain = op.kind == "spaced_load" or (op.kind == "load" and op.effect is Effect.ACTS and len(op.results) == 1)
    return is_plain and op.arguments[0] in (Space.GLOBAL, Space.SHARED)


def _allow(load: Op, result: Register) -> None:
    arguments = [*load.arguments, 0, 0][:6]
    arguments[_MAY_BORROW_ARGUMENT] |= 1 << load.results.index(result)
    load.arguments = tuple(arguments)
