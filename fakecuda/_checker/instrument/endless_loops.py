"""A wait on a flag that is not volatile compiles to a loop that reads nothing. Whoever repeats it stays for ever."""

from __future__ import annotations

from fakecuda._checker.instrument import checks
from fakecuda._checker.instrument.plan import blocks_of
from fakecuda._ptx.ir import BasicBlock, Branch, Compute, Jump, Kernel, Probe, Register


def stop_endless_loops(kernel: Kernel) -> None:
    for block in blocks_of(kernel):
        if isinstance(block.end, Jump | Branch) and block in block.successors and _changes_nothing(block):
            condition = block.end.sources.copy() or [kernel.constant(1, 1)]
            sense = block.successors[0] is block
            block.ops.append(checks.HangIf(sense, sources=condition, statement=block.end.statement))


def _changes_nothing(block: BasicBlock) -> bool:
    ops = [op for op in block.ops if not isinstance(op, Probe)]
    read_first: set[Register] = set()
    written: set[Register] = set()
    for op in ops:
        read_first |= set(op.sources) - written
        written |= set(op.results)
    return all(isinstance(op, Compute) for op in ops) and not read_first & written
