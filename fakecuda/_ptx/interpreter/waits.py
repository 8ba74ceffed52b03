"""Splits blocks around the operations that wait."""

from __future__ import annotations

from fakecuda._ptx.ir import BasicBlock, Effect, Op, Routine


def isolate_waits(routine: Routine) -> None:
    """Lanes are parked only where a block starts, so an operation that waits gets a block to itself."""
    blocks = []
    for block in routine.blocks:
        blocks.append(block)
        cuts = {index + after for index, op in enumerate(block.ops) if op.effect is Effect.WAITS for after in (0, 1)}
        tails = []
        for cut in sorted(cuts - {0}, reverse=True):
            tails.append(tail := BasicBlock())
            tail.ops, tail.end, tail.successors = block.ops[cut:], block.end, block.successors
            tail.callee, tail.polls = block.callee, block.polls
            del block.ops[cut:]
            block.end, block.successors = Op("jump", (), (), block.ops[-1].statement), [tail]
            block.callee, block.polls = None, False
        blocks += reversed(tails)
    routine.blocks = blocks
