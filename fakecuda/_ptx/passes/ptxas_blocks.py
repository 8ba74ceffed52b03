"""The basic blocks as ptxas sees them when it fuses, which are not the executor's."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count

from fakecuda._ptx.ir import BasicBlock, Branch, Jump, Op, Routine

# By then it has expanded these into code that branches.
_has_branches = re.compile(r"(div|rcp|sqrt)\.r[nzmp]|(div|rem)\.(s|u16|u64)|rsqrt\.approx\.f64|membar|fence").match
# A guard on one of these is a branch. A guard on arithmetic is a selection.
_BRANCH_IF_GUARDED = {"bra", "brx", "call", "ret", "exit", "trap", "ld", "ldu", "st", "atom", "red"}


def _really_branches(end: Op) -> bool:
    if isinstance(end, Branch) and end.statement:
        return end.statement.mnemonic in _BRANCH_IF_GUARDED
    return not isinstance(end, Jump)


def with_ptxas_blocks(routine: Routine) -> Iterator[tuple[BasicBlock, Op, int]]:
    """Each operation in order, with its own block and the number of ptxas's."""
    predecessors: dict[BasicBlock, list[BasicBlock]] = defaultdict(list)
    for block in routine.blocks:
        for successor in block.successors:
            predecessors[successor].append(block)
    numbers = count(1)
    continues: dict[BasicBlock, int] = {}
    for block in routine.blocks:
        arriving = {continues.get(predecessor, 0) for predecessor in predecessors[block]}
        number = (len(arriving) == 1 and arriving.pop()) or next(numbers)
        for op in block.all_ops():
            if op.statement and _has_branches(op.statement.opcode):
                number = next(numbers)
            yield block, op, number
        if not _really_branches(block.end):
            continues[block] = number
