"""Looks instructions up in the lane table."""

from __future__ import annotations

from functools import lru_cache

from fakecuda._ptx.entries import ENTRIES
from fakecuda._ptx.ir import Compute, Entry, Register
from fakecuda._ptx.spelling import canonical
from fakecuda._ptx.syntax import Statement


@lru_cache(maxsize=4096)
def find_entry(opcode: str) -> Entry | None:
    start = ENTRIES.find(f"\n{canonical(opcode)} ") + 1
    if not start:
        return None
    _, name, number, result, *sources = ENTRIES[start : ENTRIES.index("\n", start)].split()
    return Entry(name, int(number), result, tuple(sources))


def entry_named(opcode: str) -> Entry:
    """One that is known to exist."""
    entry = find_entry(opcode)
    assert entry, opcode
    return entry


def lane_op(opcode: str, result: Register, sources: list[Register], statement: Statement | None) -> Compute:
    """An operation for a pass to insert."""
    return Compute(entry_named(opcode), results=[result], sources=sources, statement=statement)


def move(result: Register, source: Register, statement: Statement | None) -> Compute:
    return lane_op("mov.pred" if result.bits == 1 else f"mov.b{result.bits}", result, [source], statement)
