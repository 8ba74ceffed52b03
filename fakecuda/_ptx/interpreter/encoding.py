"""Flattens a kernel's blocks into one list of records, in which a branch names the index of its target."""

from __future__ import annotations

from collections.abc import Sequence

from fakecuda._ptx.interpreter.allocation import Allocation
from fakecuda._ptx.interpreter.hazards import race_roles, reads_after_a_ticket
from fakecuda._ptx.interpreter.listing import Listing, Record, Slot
from fakecuda._ptx.interpreter.record_formats import format_of, slot_value
from fakecuda._ptx.ir import (
    NAMED_BARRIERS,
    BarrierOp,
    BasicBlock,
    Branch,
    Exit,
    HeapCall,
    Jump,
    Kernel,
    Op,
    Register,
    Relocation,
    Return,
    Routine,
    Switch,
    Terminator,
    is_number,
)


def encode(kernel: Kernel) -> Listing:
    allocation = Allocation(kernel)
    encoder = _Encoder(allocation)
    for routine in kernel.routines:
        for block, following in zip(routine.blocks, [*routine.blocks[1:], None], strict=True):
            encoder.add_block(routine, block, following)
    records = encoder.finish()
    handlers, kinds = {record.handler for record in records}, set(map(type, encoder.ops))
    roles = race_roles(encoder.ops, "poll" in handlers)
    return Listing(
        records=records,
        entry=encoder.starts[kernel.main.blocks[0]],
        slots=[
            Slot(register.bits, register.preset, slot_value(register), bit)
            for register, bit in zip(allocation.slots, allocation.slot_bits, strict=True)
        ],
        relocations={slot: each.name for slot, each in enumerate(allocation.slots) if isinstance(each, Relocation)},
        race_roles=roles,
        reads_after_a_ticket=reads_after_a_ticket(encoder.ops, roles),
        parameter_bytes=kernel.main.function.parameter_bytes,
        shared_bytes=kernel.shared_bytes,
        local_bytes=kernel.local_bytes,
        stack_factor=kernel.stack_factor,
        barriers=max((_barriers_up_to(op) for op in encoder.ops if isinstance(op, BarrierOp)), default=0),
        uses_heap=any(issubclass(kind, HeapCall) for kind in kinds),
        maps_shared=kernel.maps_shared,
        polls="poll" in handlers,
        has_loops=any(routine.loops for routine in kernel.routines),
    )


def _barriers_up_to(op: BarrierOp) -> int:
    if op.is_of_warpgroup:
        return 0
    return op.number.value + 1 if is_number(op.number) else NAMED_BARRIERS


def _only_exits(block: BasicBlock) -> bool:
    return not block.ops and isinstance(block.end, Exit)


class _Encoder:
    def __init__(self, allocation: Allocation) -> None:
        self.ops: list[Op] = []  # what each record comes from
        self.starts: dict[BasicBlock, int] = {}
        self._records: list[Record] = []
        self._targets: list[tuple[list[int], Sequence[BasicBlock]]] = []  # to fill in once every block has a start
        self._slot_of, self._live_bits = allocation.slot_of.__getitem__, allocation.live_bits
        self._live = 0
        self._end: Terminator = Exit()

    def add_block(self, routine: Routine, block: BasicBlock, following: BasicBlock | None) -> None:
        self.starts[block] = len(self.ops)
        self._live, self._end = self._live_bits[block], block.end
        self.ops += block.ops
        for op in block.ops:
            results, sources = [*map(self._slot_of, op.results)], [*map(self._slot_of, op.sources)]
            site = op.statement.site if op.statement else None
            self._records.append(Record(*format_of(op), results, sources, (), self._live, site))
        if block.callee:
            self._add("jump", [block.callee.blocks[0]])
        elif isinstance(block.end, Switch | Return):
            self._add("switch", block.successors or routine.return_blocks, block.end.sources)
        elif isinstance(block.end, Branch):
            self._branch(block, following)
        elif isinstance(block.end, Jump):
            self._go_to(block, block.successors[0], following)
        else:
            self._add("exit")

    def finish(self) -> list[Record]:
        self._add("exit")  # so that every record has one after it
        # A call that could never run was dropped with its block, and so was the block that it would have returned to.
        for targets, blocks in self._targets:
            targets += [self.starts.get(block, len(self.ops) - 1) for block in blocks]
        return self._records

    def _add(
        self, handler: str, blocks: Sequence[BasicBlock] = (), sources: Sequence[Register] = (), sense: bool = True
    ) -> None:
        """A record for the current terminator."""
        targets: list[int] = []
        self._targets.append((targets, blocks))
        self.ops.append(self._end)
        slots, site = [*map(self._slot_of, sources)], self._end.statement.site if self._end.statement else None
        self._records.append(Record(handler, (sense,), None, [], slots, targets, self._live, site))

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
        self._add("exit_if" if _only_exits(taken) else "branch", [taken], block.end.sources, sense)
        self._go_to(block, other, following)

    def _go_to(self, block: BasicBlock, target: BasicBlock, following: BasicBlock | None) -> None:
        self._live = self._live_bits[target]
        if _only_exits(target):
            self._end = target.end
            self._add("exit")
        elif block.polls and target in self.starts:
            self._add("poll", [target])
        elif target is not following:
            self._add("jump", [target])
