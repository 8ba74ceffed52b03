"""Follows the sums of wgmma from each product to the wait that ends it, and adds a wait where ptxas does.

ptxas waits for all products before any other instruction reads a sum that may be unfinished. A move is no such read,
since it gives both sides one register. But on an H100 that wait comes too late for a loop that leaves its last product
unfinished, so the sums that are read after such a loop are wrong.
"""

from __future__ import annotations

from typing import NamedTuple

from fakecuda._ptx.analysis.liveness import Liveness
from fakecuda._ptx.ir import (
    MOST_AWAITED,
    AwaitProducts,
    BasicBlock,
    CommitGroup,
    Completion,
    DisturbProduct,
    Kernel,
    MatrixElement,
    Op,
    Register,
    Routine,
    WarpgroupProduct,
    is_move,
)


class _Sum(NamedTuple):
    commits: int  # the fewest since its product started
    height: int  # the negated depth in loops of a wait that left it unfinished, so that the deepest sorts first
    product: int  # its number
    place: int  # as `AwaitProducts` has it


_Unfinished = dict[Register, _Sum]


def await_products(kernel: Kernel, routine: Routine) -> None:
    if not any(isinstance(op, WarpgroupProduct) for block in routine.blocks for op in block.ops):
        return
    for number, product in enumerate(op for op in kernel.ops() if isinstance(op, WarpgroupProduct)):
        product.number = number
    at_start: dict[BasicBlock, _Unfinished] = {block: {} for block in routine.blocks}
    pending = set(routine.blocks)
    while pending:
        for block in routine.blocks:
            if block in pending:
                pending.remove(block)
                at_end = at_start[block].copy()
                for op in block.ops:
                    _step(op, at_end, block.loop_depth)
                pending.update(each for each in block.successors if _merge(at_start[each], at_end))
    liveness = Liveness(routine)
    for block in routine.blocks:
        _add_waits(kernel, block, at_start[block], liveness)


def _merge(known: _Unfinished, others: _Unfinished) -> bool:
    """False if nothing is new."""
    new = {register: each for register, each in others.items() if register not in known or each < known[register]}
    known.update(new)
    return bool(new)


def _reads_too_soon(op: Op, unfinished: _Unfinished) -> bool:
    sources = op.factors if isinstance(op, WarpgroupProduct) else op.sources
    return not unfinished.keys().isdisjoint(sources) and not is_move(op)


def _step(op: Op, unfinished: _Unfinished, loop_depth: int) -> None:
    if _reads_too_soon(op, unfinished):
        unfinished.clear()
    if isinstance(op, WarpgroupProduct):
        for index, result in enumerate(op.results):
            low, high = (2 * index, 2 * index + 1) if op.accumulator is MatrixElement.F16 else (index, index)
            unfinished[result] = _Sum(0, 0, op.number, low | high << 8)
    elif isinstance(op, CommitGroup) and op.completion is Completion.MATRIX_GROUP:
        unfinished.update({register: each._replace(commits=each.commits + 1) for register, each in unfinished.items()})
    elif isinstance(op, AwaitProducts):
        for register, each in list(unfinished.items()):
            if each.commits > op.unfinished:
                del unfinished[register]
            else:
                unfinished[register] = each._replace(height=min(each.height, -loop_depth))
    elif is_move(op) and op.sources[0] in unfinished:
        unfinished[op.results[0]] = unfinished[op.sources[0]]
    else:
        for result in op.results:
            unfinished.pop(result, None)


def _add_waits(kernel: Kernel, block: BasicBlock, unfinished: _Unfinished, liveness: Liveness) -> None:
    ops: list[Op] = []
    for position, op in enumerate(block.ops):
        wait = op if isinstance(op, AwaitProducts) else None
        if _reads_too_soon(op, unfinished):
            read = (unfinished[source] for source in op.sources if source in unfinished)
            after_loop = {each.product for each in read if block.loop_depth < -each.height}
            ops += (DisturbProduct(number, statement=op.statement) for number in sorted(after_loop))
            ops.append(wait := AwaitProducts(0, commits=True, statement=op.statement))
        sums = unfinished.copy() if wait else {}
        _step(op, unfinished, block.loop_depth)
        if wait:
            needed = {source for later in block.ops[position:] for source in later.sources}
            needed.update(liveness.expand(liveness.at_end[block]))
            wait.results = [register for register in sums if register in needed][:MOST_AWAITED]
            wait.sources = wait.results + [kernel.constant(32, sums[register].place) for register in wait.results]
        ops.append(op)
    block.ops = ops
