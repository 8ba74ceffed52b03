"""Which registers hold a value that may still be read, at the start and the end of each block."""

from __future__ import annotations

from fakecuda._ptx.analysis.graphs import members
from fakecuda._ptx.ir import BasicBlock, Register, Routine


class Liveness:
    """Sets are bits over `registers`: those that some block reads before it writes them. The rest never leave one."""

    def __init__(self, routine: Routine) -> None:
        self.numbers: dict[Register, int] = {}
        exposed = {block: self._read_first(block) for block in routine.blocks}
        self.registers = list(self.numbers)
        written = {block: self._written(block) for block in routine.blocks}
        self.at_start = exposed.copy()
        self.at_end = dict.fromkeys(routine.blocks, 0)
        changed = True
        while changed:
            changed = False
            for block in reversed(routine.blocks):
                live = 0
                for successor in block.successors:
                    live |= self.at_start[successor]
                if live != self.at_end[block]:
                    self.at_end[block] = live
                    self.at_start[block] = exposed[block] | live & ~written[block]
                    changed = True

    def _read_first(self, block: BasicBlock) -> int:
        bits = 0
        written: set[Register] = set()
        for op in block.all_ops():
            for source in op.sources:
                if source.preset is None and source not in written and not source.is_linkage:
                    bits |= 1 << self.numbers.setdefault(source, len(self.numbers))
            written.update(op.results)
        return bits

    def _written(self, block: BasicBlock) -> int:
        bits = 0
        for op in block.ops:
            for result in op.results:
                if result in self.numbers:
                    bits |= 1 << self.numbers[result]
        return bits

    def expand(self, bits: int) -> list[Register]:
        return [self.registers[number] for number in members(bits)]
