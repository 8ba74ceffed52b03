"""Finds the loads whose readers can take their lanes straight from memory, because nothing writes it in between."""

from __future__ import annotations

from collections import defaultdict

from fakecuda._ptx.analysis.uses import count_reads, count_writes
from fakecuda._ptx.ir import Compute, Load, Register, Routine, Space, Store


def alias_loads(routine: Routine) -> None:
    reads, writes = count_reads(routine), count_writes(routine)
    for block in routine.blocks:
        pending: dict[Register, tuple[Load, int]] = {}  # each load, and how many reads of it are still to come
        loaded_from: defaultdict[Space, list[Register]] = defaultdict(list)
        for op in block.ops:
            if isinstance(op, Store) and op.space is not Space.GENERIC:
                for register in loaded_from.pop(op.space, ()):
                    pending.pop(register, None)
            elif not isinstance(op, (Compute, Load)):
                pending.clear()
            # An address is never aliased: another thread could change it after it was checked.
            values = op.sources if isinstance(op, Compute) else op.values[:1] if isinstance(op, Store) else []
            for source in values:
                if source in pending:
                    load, remaining = pending.pop(source)
                    if remaining > 1:
                        pending[source] = load, remaining - 1
                    else:
                        load.aliased |= 1 << load.results.index(source)
            if isinstance(op, Load) and _is_candidate(op):
                for result in op.results:
                    # Two reads of global memory could disagree, where a racing kernel counts on having read it once.
                    if writes[result] == 1 and (op.space is Space.SHARED or reads[result] == 1):
                        pending[result] = op, reads[result]
                        loaded_from[op.space].append(result)


def _is_candidate(load: Load) -> bool:
    is_plain = load.stride > 0 or (not load.observes and len(load.results) == 1)
    return is_plain and load.space in (Space.GLOBAL, Space.SHARED)
