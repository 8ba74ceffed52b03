"""How often each register is read and written."""

from __future__ import annotations

from collections import Counter

from fakecuda._ptx.ir import Register, Routine


def count_reads(routine: Routine) -> Counter[Register]:
    return Counter([source for op in routine.ops() for source in op.sources])


def count_writes(routine: Routine) -> Counter[Register]:
    return Counter([result for op in routine.ops() for result in op.results])
