"""A wait on a flag that is not volatile compiles to a loop that reads nothing. Whoever repeats it stays for ever."""

from __future__ import annotations

from fakecuda._checker.instrument.plan import blocks_of, check_op
from fakecuda._ptx.ir import BasicBlock, Kernel, Register


def stop_endless_loops(kernel: Kernel) -> None:
    for block in blocks_of(kernel):
        if block.end.kind in ("jump", "branch") and block in block.successors and _changes_nothing(block):
            condition = block.end.sources or [kernel.constant(1, 1)]
            block.ops.append(check_op("hang_if", block.end, block.successors[0] is block, sources=condition))


def _changes_nothing(block: BasicBlock) -> bool:
    ops = [op for op in block.ops if not op.kind.startswith("counting.")]
    read_first: set[Register] = set()
    written: set[Register] = set()
    for op in ops:
        read_first |= set(op.sources) - written
        written |= set(op.results)
    return all(op.kind == "lanes" for op in ops) and not read_first & written
