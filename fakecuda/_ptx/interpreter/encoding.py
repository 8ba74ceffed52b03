"""Flattens a kernel's blocks into one list of records, in which a branch names the index of its target."""

from __future__ import annotations

from typing import NamedTuple

from fakecuda._ptx.interpreter.allocation import Allocation
from fakecuda._ptx.interpreter.waits import isolate_waits
from fakecuda._ptx.ir import BasicBlock, Kernel, Op, Register, Routine
from fakecuda._ptx.syntax import Statement


class Record(NamedTuple):
    op: Op
    targets: list[int]
    live_bits: int  # the slots that lanes which are parked here still need


class Listing(NamedTuple):
    kernel: Kernel
    records: list[Record]
    entry: int
    allocation: Allocation


def encode(kernel: Kernel) -> Listing:
    for routine in kernel.routines:
        isolate_waits(routine)
    allocation = Allocation(kernel)
    encoder = _Encoder(allocation)
    for routine in kernel.routines:
        for block, following in zip(routine.blocks, [*routine.blocks[1:], None], strict=True):
            encoder.add_block(routine, block, following)
    encoder.add("exit")  # so that every record has one after it
    entry = encoder.starts[kernel.main.blocks[0]]
    # A call that could never run was dropped with its block, and so was the block that it would have returned to.
    records = [
        Record(op, [encoder.starts.get(target, len(encoder.ops) - 1) for target in targets], bits)
        for op, targets, bits in encoder.ops
    ]
    return Listing(kernel, records, entry, allocation)


def _only_exits(block: BasicBlock) -> bool:
    return not block.ops and block.end.kind == "exit"


class _Encoder:
    def __init__(self, allocation: Allocation) -> None:
        self.ops: list[tuple[Op, list[BasicBlock], int]] = []
        self.starts: dict[BasicBlock, int] = {}
        self._live_bits = allocation.live_bits
        self._live = 0
        self._statement: Statement | None = None

    def add(
        self, kind: str, targets: list[BasicBlock] | None = None, source: Register | None = None, sense: bool = True
    ) -> None:
        op = Op(kind, (), [source] if source else (), self._statement, [sense])
        self.ops.append((op, targets or [], self._live))

    def add_block(self, routine: Routine, block: BasicBlock, following: BasicBlock | None) -> None:
        self.starts[block] = len(self.ops)
        self._live = self._live_bits[block]
        self.ops += [(op, [], self._live) for op in block.ops]
        kind, sources, self._statement = block.end.kind, block.end.sources, block.end.statement
        if block.callee:
            self.add("jump", [block.callee.blocks[0]])
        elif kind in ("switch", "return"):
            self.add("switch", block.successors or routine.return_blocks, sources[0])
        elif kind == "branch":
            self._branch(block, following)
        elif kind == "jump":
            self._go_to(block, block.successors[0], following)
        else:
            self.add("exit")

    def _branch(self, block: BasicBlock, following: BasicBlock | None) -> None:
        taken, other = block.successors
        # What remains for the other lanes is best nothing at all, and must be the jump back if the loop polls.
        is_back = taken in self.starts and block.polls
        sense = not (is_back or (taken is following and not (block.polls and other in self.starts)))
        if _only_exits(other) and not _only_exits(taken):
            sense = False
        elif _only_exits(taken):
            sense = True
        if not sense:
            taken, other = other, taken
        self.add("exit_if" if _only_exits(taken) else "branch", [taken], block.end.sources[0], sense)
        self._go_to(block, other, following)

    def _go_to(self, block: BasicBlock, target: BasicBlock, following: BasicBlock | None) -> None:
        self._live = self._live_bits[target]
        if _only_exits(target):
            self._statement = target.end.statement
            self.add("exit")
        elif block.polls and target in self.starts:
            self.add("poll", [target])
        elif target is not following:
            self.add("jump", [target])
