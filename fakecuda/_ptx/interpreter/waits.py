"""Splits blocks around the operations that wait."""

from __future__ import annotations

from fakecuda._ptx.ir import BasicBlock, Jump, Routine


def isolate_waits(routine: Routine) -> None:
    """Lanes are parked only where a block starts, so an operation that waits gets a block to itself."""
    tails = {block: _split(block) for block in routine.blocks}
    if any(tails.values()):
        for blocks in (routine.blocks, *(loop.blocks for loop in routine.loops)):
            blocks[:] = [part for block in blocks for part in (block, *tails[block])]


def _split(block: BasicBlock) -> list[BasicBlock]:
    """Returns the blocks that now follow it."""
    cuts = {index + after for index, op in enumerate(block.ops) if op.waits for after in (0, 1)}
    tails = []
    for cut in sorted(cuts - {0}, reverse=True):
        tails.append(tail := BasicBlock())
        tail.ops, tail.end, tail.successors = block.ops[cut:], block.end, block.successors
        tail.callee, tail.polls, tail.loop_depth = block.callee, block.polls, block.loop_depth
        del block.ops[cut:]
        block.end, block.successors = Jump(statement=block.ops[-1].statement), [tail]
        block.callee, block.polls = None, False
    return tails[::-1]
