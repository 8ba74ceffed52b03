"""Replaces instructions by others that give the same bits in less time."""

from __future__ import annotations

from functools import cache

from fakecuda._ptx.ir import Compute, Entry, Kernel, Routine, is_number
from fakecuda._ptx.table import entry_named, find_entry

# Nothing reads the upper half of a 16-bit register, and the lower half of these depends only on the sources' own.
_SAME_IN_A_WORD = {"add", "sub", "neg", "mul.lo", "mad.lo", "and", "or", "xor", "not", "mov", "selp"}
_LOGICAL_SHIFTS = {f"shl.b{bits}" for bits in (32, 64)} | {f"shr.{kind}{bits}" for kind in "bu" for bits in (32, 64)}


@cache
def _in_words(entry: Entry) -> Entry:
    operation, _, last_type = entry.name.rpartition(".")
    if last_type not in ("b16", "u16", "s16"):
        return entry
    name = f"{operation}.{last_type[0]}32" if operation in _SAME_IN_A_WORD else f"in_words.{entry.name}"
    return find_entry(name) or entry


def widen_halves(routine: Routine) -> None:
    for op in routine.ops():
        if isinstance(op, Compute):
            op.entry = _in_words(op.entry)


def trust_shift_counts(kernel: Kernel, routine: Routine) -> None:
    """A constant count needs no clamping."""
    for op in routine.ops():
        if isinstance(op, Compute) and op.entry.name in _LOGICAL_SHIFTS:
            value, count = op.sources
            if is_number(count) and count.value < value.bits:
                op.entry = entry_named(f"{op.entry.name[:3]}.within.b{value.bits}")
                op.sources[1] = kernel.constant(value.bits, count.value)
