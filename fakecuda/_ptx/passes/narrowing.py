"""Computes in 32 bits what is only ever read in 32 bits: above all NVRTC's 64-bit shared and local addresses."""

from __future__ import annotations

from collections import defaultdict

from fakecuda._ptx.ir import Compute, Kernel, Op, Preset, Register, Relocation, Routine
from fakecuda._ptx.table import entry_named, lane_op

# The low half of each of these results depends only on the low halves of the sources.
_NARROW = {
    **{f"{name}.{sign}64": f"{name}.s32" for name in ("add", "sub", "mul.lo", "mad.lo") for sign in "su"},
    **{f"{name}.b64": f"{name}.b32" for name in ("and", "or", "xor", "not", "shl")},
    **{f"{name}.{kind}64": f"{name}.b32" for name in ("mov", "selp") for kind in "sub"},
    **{f"{name}.wide.{sign}32": f"{name}.lo.s32" for name in ("mul", "mad") for sign in "su"},
    **{f"cvt.{to}64.{sign}32": "mov.b32" for to in "su" for sign in "su"},
    **{f"cvt.{to}32.{sign}64": "mov.b32" for to in "su" for sign in "su"},
    "neg.s64": "neg.s32",
}


def _wide_registers(routine: Routine) -> set[Register]:
    """Those that must stay: an operation that stays wide keeps all its registers wide, and so all their writers."""
    writers: defaultdict[Register, list[Op]] = defaultdict(list)
    pending: list[Register] = []
    for op in routine.ops():
        if op.computes in _NARROW:
            writers[op.results[0]].append(op)
        else:
            pending += op.results + op.sources
    wide: set[Register] = set()
    while pending:
        register = pending.pop()
        if register.bits == 64 and register not in wide:
            wide.add(register)
            pending += [source for op in writers[register] for source in op.sources]
    return wide


def narrow_addresses(kernel: Kernel, routine: Routine) -> None:
    wide = _wide_registers(routine)
    halves: dict[Register, Register] = {}

    def low_half(register: Register, ops: list[Op], reader: Op) -> Register:
        if register.bits != 64:
            return register
        if isinstance(register, Relocation):
            return kernel.relocation(32, register.name)
        if register.preset is Preset.CONSTANT:
            return kernel.constant(32, register.value)
        if register.preset is None and register not in wide:
            return halves.setdefault(register, Register(32, register.name))
        ops.append(lane_op("cvt.u32.u64", Register(32), [register], reader.statement))
        return ops[-1].results[0]

    for block in routine.blocks:
        ops: list[Op] = []
        for op in block.ops:
            if isinstance(op, Compute) and op.entry.name in _NARROW and op.results[0] not in wide:
                op.entry = entry_named(_NARROW[op.entry.name])
                op.sources = [low_half(source, ops, op) for source in op.sources]
                op.results = [low_half(op.results[0], ops, op)]
            ops.append(op)
        block.ops = ops
