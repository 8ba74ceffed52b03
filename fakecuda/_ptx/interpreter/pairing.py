"""Fuses a cheap operation into the only one that reads it. Their cost is in storing a row, not in the arithmetic."""

from __future__ import annotations

from typing import NamedTuple

from fakecuda._ptx.analysis.dependence import Dependence
from fakecuda._ptx.analysis.uses import count_reads
from fakecuda._ptx.ir import BasicBlock, Compute, Kernel, Op, Preset, Register, Routine, is_number
from fakecuda._ptx.table import find_entry

# A value that only these have made from the thread index may be affine, and is then cheaper unfused.
_KEEP_AFFINE = {"mov", "add", "sub", "neg", "not", "mul", "mad", "shl", "shr", "div", "rem", "and", "or", "min", "max"}
_KEEP_AFFINE |= {"cvt", "selp", "setp"}


class _Step(NamedTuple):
    name: str
    type: str
    relaxed: str = ""


_INTEGER_STEPS = {"mul.lo": "mul", "setp.eq": "eq", "setp.ne": "ne"}
_INTEGER_STEPS |= {name: name for name in ("add", "and", "or", "xor", "shl", "shr")}
_STEPS = {
    f"{opcode}.{kind}{bits}": _Step(name, f"b{bits}")
    for opcode, name in _INTEGER_STEPS.items()
    for kind in ("bu" if name == "shr" else "bus")
    for bits in (32, 64)
}
for _name in ("add", "sub", "mul"):
    _STEPS[f"{_name}.f32"] = _STEPS[f"{_name}.rn.f32"] = _Step(_name, "f32")
    _STEPS[f"any_nan.{_name}.f32"] = _Step(_name, "f32", ".any_nan")


def pair_operations(kernel: Kernel, routine: Routine) -> None:
    reads = count_reads(routine)
    fusable = {register for register in _irregular(routine) if reads[register] == 1 and not register.is_linkage}
    for block in routine.blocks:
        _pair_within(kernel, block, fusable)


def _irregular(routine: Routine) -> set[Register]:
    """The registers that most likely differ from lane to lane by no rule."""
    dependence = Dependence(routine)
    varying = dependence.reached(source for source in dependence.results_of if source.preset is Preset.THREAD_INDEX)
    scrambled = [result for op in routine.ops() if not _keeps_affine(op) for result in op.results]
    return dependence.reached(register for register in scrambled if register in varying)


def _keeps_affine(op: Op) -> bool:
    if not isinstance(op, Compute):
        return False
    return op.entry.name.partition(".")[0] in _KEEP_AFFINE and op.entry.result[0] != "f"


def _step(op: Op) -> _Step | None:
    step = _STEPS.get(op.computes)
    if step and step.name in ("shl", "shr"):
        count = op.sources[1]
        return step if is_number(count) and count.value < op.sources[0].bits else None
    return step


def _operands(kernel: Kernel, op: Op, step: _Step) -> list[Register]:
    value, other = op.sources
    return [value, kernel.constant(value.bits, other.value) if step.name in ("shl", "shr") else other]


def _pair_within(kernel: Kernel, block: BasicBlock, fusable: set[Register]) -> None:
    written_at: dict[Register, int] = {}
    absorbed = set()
    for position, op in enumerate(block.ops):
        for source in op.sources:
            if source in fusable and source in written_at:
                earlier = block.ops[written_at[source]]
                may_move = all(written_at.get(operand, -1) < written_at[source] for operand in earlier.sources)
                if may_move and _absorb(kernel, op, earlier):
                    absorbed.add(earlier)
                    break
        for result in op.results:
            written_at[result] = position
    block.ops = [op for op in block.ops if op not in absorbed]


def _absorb(kernel: Kernel, op: Op, earlier: Op) -> bool:
    """The second step of a pair is commutative, or a shift by a constant."""
    first, second = _step(earlier), _step(op)
    if not (isinstance(op, Compute) and first and second and first.type == second.type):
        return False
    entry = find_entry(f"{first.name}_{second.name}{second.relaxed}.{second.type}")
    if entry:
        other = _operands(kernel, op, second)[op.sources[0] is earlier.results[0]]
        op.entry, op.sources = entry, [*_operands(kernel, earlier, first), other]
    return entry is not None
