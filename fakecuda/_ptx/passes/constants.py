"""What ptxas takes for a constant, where that changes a result or how it is rounded."""

from __future__ import annotations

import re
from collections import Counter
from functools import cache

from fakecuda._ptx.analysis.uses import count_writes
from fakecuda._ptx.ir import AccessKind, Compute, Load, Op, Preset, Register, Routine, is_move, is_number
from fakecuda._ptx.passes.literal_results import APPROXIMATIONS, literal_result
from fakecuda._ptx.table import move

_SIGN, _LEAST_NORMAL, _LARGEST_DIVISOR = 0x8000_0000, 0x0080_0000, 0x7E80_0000  # as the bits of an f32
_ONES = {"mul.f16": 0x3C00, "mul.bf16": 0x3F80, "mul.f32": 0x3F80_0000, "mul.f64": 0x3FF0 << 48}


def fold_literals(routine: Routine) -> None:
    """Work out what ptxas does, where its answer is not the instruction's."""
    if not routine.function.unit.is_optimised or not any(_may_differ(op.computes) for op in routine.ops()):
        return
    writes = count_writes(routine)
    literals: dict[Register, int] = {}  # of the registers that are written once
    for block in routine.blocks:
        in_block: dict[Register, int] = {}
        for index, op in enumerate(block.ops):
            known = [each.value if is_number(each) else literals.get(each, in_block.get(each)) for each in op.sources]
            for result in op.results:
                in_block.pop(result, None)
            if not isinstance(op, Compute) or known.count(None) == len(known):
                continue
            result, bits = op.results[0], known[0]
            if not is_move(op):
                if (source := _folded(op, known)) is None:
                    continue
                block.ops[index] = move(result, source, op.statement)
                bits = source.value if is_number(source) else known[op.sources.index(source)]
            if bits is not None and not result.is_linkage:
                (literals if writes[result] == 1 else in_block)[result] = bits


@cache
def _may_differ(name: str) -> bool:
    return name in _ONES or name == "bfe.s32" or bool(re.match(rf"({'|'.join(APPROXIMATIONS)})\.approx", name))


def _folded(op: Op, known: list[int | None]) -> Register | None:
    """What holds the operation's result already."""
    name, first, last = op.computes, known[0], known[-1]
    if name.startswith("scale.") and last is not None and _LEAST_NORMAL <= last & ~_SIGN <= _LARGEST_DIVISOR:
        return op.sources[0]
    if name in _ONES and _ONES[name] in known:  # a NaN keeps its bits
        return op.sources[1 - known.index(_ONES[name])]
    if name == "bfe.s32" and first is None and last and 32 <= (known[1] or 0) < 256:  # the manual says the sign bit
        return Register(32, "", Preset.CONSTANT, 0xFFFF_FFFF)
    bits = None if None in known else literal_result(name, [each or 0 for each in known])
    return None if bits is None else Register(32, "", Preset.CONSTANT, bits)


class Constants:
    """Finds the literals, kernel parameters and reads of constant memory at a fixed address."""

    def __init__(self, routine: Routine, writes: Counter[Register]) -> None:
        self._literals: set[Register] = set()
        self._operands: set[Register] = set()  # what an instruction can read straight from constant memory
        for block in routine.blocks:
            for op in block.ops:
                if op.sources and all(writes[result] == 1 for result in op.results):
                    self._visit(op)

    def is_literal(self, register: Register) -> bool:
        return register.preset is Preset.CONSTANT or register in self._literals

    def is_constant(self, register: Register) -> bool:
        return self.is_literal(register) or register.preset is Preset.PARAMETER or register in self._operands

    def _visit(self, op: Op) -> None:
        source = op.sources[0]
        if is_move(op) and self.is_literal(source):
            self._literals.add(op.results[0])
        elif self.is_constant(source) and (
            is_move(op) or op.computes.startswith(("neg.", "abs.")) or _reads_constant(op)
        ):
            self._operands.update(op.results)


def _reads_constant(op: Op) -> bool:
    return isinstance(op, Load) and op.kind is AccessKind.CONSTANT
