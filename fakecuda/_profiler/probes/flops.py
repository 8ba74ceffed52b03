"""The flops of the machine instructions that ptxas makes of PTX, which is what Nsight Compute counts."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fakecuda._ptx.ir import BasicBlock, Branch, Compute, Exit, Op, Preset, Probe, Register, Routine, is_move
from fakecuda._ptx.syntax import Statement

_ARITHMETIC = {**dict.fromkeys(("add", "sub", "mul"), 1), **dict.fromkeys(("fma", "mad", "fms", "fnma", "fnms"), 2)}
# No hardware does these in one step. The figures are those of the usual path, which ordinary values take.
_EXPANDED = {
    ("div", "f32"): 10,
    ("rcp", "f32"): 5,
    ("sqrt", "f32"): 6,
    ("div", "f64"): 17,
    ("rcp", "f64"): 10,
    ("sqrt", "f64"): 13,
}
_APPROXIMATE = {("div", "f32"): 1, ("sin", "f32"): 1, ("cos", "f32"): 1, ("rsqrt", "f64"): 8}
_SIGNS = ("neg", "abs")
_INSTRUCTIONS = {*_ARITHMETIC, *_SIGNS, "cvt", *(name for name, _ in _EXPANDED | _APPROXIMATE)}
_PRECISION = {"f32": "single", "f64": "double", **dict.fromkeys(("f16", "bf16", "f16x2", "bf16x2"), "half")}
_matrix_shape = re.compile(r"(?:wmma\.|wg)?mma[._].*\bm(\d+)n(\d+)k(\d+)\b.*\.(?:b?f16|t?f32|f64)").match


class Guard(NamedTuple):
    """Only the threads in which `predicate` has this value at `op` compute the result."""

    op: Op
    predicate: Register
    value: bool


class Flops(NamedTuple):
    op: Op
    precision: str
    each: int  # for one thread
    guard: Guard | None


def matrix_flops(statement: Statement) -> int:
    """What a warp does on the tensor cores."""
    shape = _matrix_shape(statement.opcode)
    warps = 4 if statement.mnemonic == "wgmma" else 1
    return 2 * math.prod(map(int, shape.groups())) // warps if shape else 0


def _is_one_instruction(op: Op) -> bool:
    return op.computes.partition(".")[0] in _ARITHMETIC


def _only_exits(block: BasicBlock) -> bool:
    return isinstance(block.end, Exit) and all(isinstance(op, Probe) for op in block.ops)


class FlopFinder:
    def __init__(self, routine: Routine) -> None:
        self._readers: defaultdict[Register, list[Op]] = defaultdict(list)
        self._writers: dict[Register, Op] = {}
        for op in routine.ops():
            self._writers.update(dict.fromkeys(op.results, op))
            for source in op.sources:
                self._readers[source].append(op)

    def in_block(self, block: BasicBlock) -> Iterator[Flops]:
        guards = self._after_exit(block) | self._selections(block)
        for op in block.ops:
            if isinstance(op, Compute) and op.entry.result in _PRECISION and (each := self._each(op)):
                yield Flops(op, _PRECISION[op.entry.result], each, guards.get(op))

    def _each(self, op: Compute) -> int:
        if op.statement is None or op.statement.mnemonic not in _INSTRUCTIONS:
            return 0
        name, *modifiers, ptx_type = op.entry.name.split(".")
        if name in _SIGNS:  # a modifier of the instructions that read it, or else an addition to zero
            return int(not self._is_folded(op))
        if name == "cvt":
            return int("sat" in modifiers and op.entry.sources[0] == "f32" and not self._saturates_at_source(op))
        if name in _ARITHMETIC:
            return _ARITHMETIC[name] * (2 if ptx_type.endswith("x2") else 1)
        if "approx" in modifiers or "full" in modifiers:
            return 0 if (ptx_type, "ftz" in modifiers) == ("f64", True) else _APPROXIMATE.get((name, ptx_type), 0)
        return _EXPANDED.get((name, ptx_type), 0)

    def _saturates_at_source(self, op: Op) -> bool:
        writer = self._writers.get(op.sources[0])
        return writer is not None and _is_one_instruction(writer) and len(self._readers[op.sources[0]]) == 1

    def _is_folded(self, op: Op) -> bool:
        return all(self._takes_modifiers(reader) for reader in self._readers[op.results[0]])

    def _takes_modifiers(self, op: Op) -> bool:
        if not isinstance(op, Compute):
            return False
        if is_move(op):  # contraction copies a product's factors to registers of the decoder's own
            return not op.results[0].name and self._is_folded(op)
        return op.entry.sources[0] in _PRECISION and op.entry.name != "selp.f64"

    def _after_exit(self, block: BasicBlock) -> dict[Op, Guard]:
        """Where some threads exit, the last step of a value that only the others need is put off until they have."""
        if not isinstance(block.end, Branch) or not any(map(_only_exits, block.successors)):
            return {}
        guard, own = Guard(block.end, block.end.sources[0], _only_exits(block.successors[1])), set(block.ops)
        return {
            op: guard for op in block.ops if _is_one_instruction(op) and own.isdisjoint(self._readers[op.results[0]])
        }

    def _selections(self, block: BasicBlock) -> dict[Op, Guard]:
        """A choice between two floats becomes a guard on the instruction that computes the later one."""
        positions: dict[Register, int] = {}
        selections = {}
        for position, op in enumerate(block.ops):
            if op.computes == "selp.f32" and all(source.preset is not Preset.CONSTANT for source in op.sources):
                later = max(op.sources[:2], key=lambda source: positions.get(source, -1))
                writer = block.ops[positions[later]] if later in positions else None
                if writer and _is_one_instruction(writer) and len(self._readers[later]) == 1:
                    selections[writer] = Guard(op, op.sources[2], later is op.sources[0])
            positions.update(dict.fromkeys(op.results, position))
        return selections
