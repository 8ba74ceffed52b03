"""Packs registers into slots by live range, so that a warp's rows stay in the processor's first cache.

An operation must leave a slot alone in the lanes that are parked, if they still need it. Each slot therefore has a bit,
and each block the bits of the slots that are live at its start. A slot whose values never leave a block has no bit.
"""

from __future__ import annotations

from collections import defaultdict

from fakecuda._ptx.analysis.liveness import Liveness
from fakecuda._ptx.ir import BasicBlock, Compute, Kernel, Register, Routine

_IN_FUNCTION = 1 << 63  # one bit serves all device functions: lanes parked in one need their callers' slots too
_EVERY_SLOT = (1 << 64) - 1


class Allocation:
    def __init__(self, kernel: Kernel) -> None:
        self.slot_of: dict[Register, int] = {}
        self.slots: list[Register] = []  # a register of each slot, for its width and its preset
        self.slot_bits: list[int] = []
        self.live_bits: dict[BasicBlock, int] = {}
        self._scratch: defaultdict[int, list[int]] = defaultdict(list)
        self._kernel_slots = 0
        for op in kernel.ops():
            for register in op.sources + op.results:
                if (register.preset is not None or register.is_linkage) and register not in self.slot_of:
                    self.slot_of[register] = self._new_slot(register, _IN_FUNCTION * register.is_linkage)
        for routine in kernel.routines:
            self._allocate(routine)

    def _new_slot(self, register: Register, bit: int) -> int:
        self.slots.append(register)
        self.slot_bits.append(bit)
        return len(self.slots) - 1

    def _allocate(self, routine: Routine) -> None:
        liveness = Liveness(routine)
        first, last = _live_ranges(routine, liveness)
        lasting = set(liveness.registers)
        lasting.update(result for op in routine.ops() if op.waits for result in op.results)
        free: defaultdict[int, list[int]] = defaultdict(list)
        events = [(first[register], 0, register) for register in first if register not in self.slot_of]
        events += [(last[register], 1, register) for _, _, register in events]
        for _, is_end, register in sorted(events, key=lambda event: event[:2]):
            pool = (free if register in lasting else self._scratch)[register.bits]
            if is_end:
                pool.append(self.slot_of[register])
            elif pool:
                self.slot_of[register] = pool.pop()
            else:
                self.slot_of[register] = self._new_slot(register, self._next_bit(routine) if register in lasting else 0)
        if routine.function.is_kernel:
            self._find_live_bits(liveness)
        else:
            self.live_bits.update(dict.fromkeys(routine.blocks, _EVERY_SLOT))

    def _find_live_bits(self, liveness: Liveness) -> None:
        """By the bit and not by the register, since thousands of those may be live in each of thousands of blocks."""
        sharing: defaultdict[int, int] = defaultdict(int)
        for register, number in liveness.numbers.items():
            sharing[self.slot_bits[self.slot_of[register]]] |= 1 << number
        for block, live in liveness.at_start.items():
            self.live_bits[block] = sum(bit for bit, registers in sharing.items() if live & registers)

    def _next_bit(self, routine: Routine) -> int:
        if not routine.function.is_kernel:
            return _IN_FUNCTION
        self._kernel_slots += 1
        return 1 << self._kernel_slots % 63


def _live_ranges(routine: Routine, liveness: Liveness) -> tuple[dict[Register, int], dict[Register, int]]:
    """Only an operation of the lane table may put its result in the slot of a source that it reads last."""
    first: dict[Register, int] = {}
    last: dict[Register, int] = {}
    ends = []
    time, seen = 0, 0
    for block in routine.blocks:
        for register in liveness.expand(liveness.at_start[block] & ~seen):
            first.setdefault(register, time)
            last[register] = time
        seen |= liveness.at_start[block]
        for op in block.all_ops():
            time += 2
            last_read = time if isinstance(op, Compute) else time + 1
            for register in op.sources:
                first.setdefault(register, time)
                last[register] = last_read
            for register in op.results:
                first.setdefault(register, time + 1)
                last[register] = time + 1
        time += 2
        ends.append(time)
    seen = 0
    for block, end in zip(reversed(routine.blocks), reversed(ends), strict=True):
        for register in liveness.expand(liveness.at_end[block] & ~seen):
            last[register] = max(last[register], end)
        seen |= liveness.at_end[block]
    return first, last
