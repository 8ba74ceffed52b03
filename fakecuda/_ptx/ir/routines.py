"""Basic blocks, loops, routines and kernels."""

from __future__ import annotations

from typing import NamedTuple

from fakecuda._ptx.ir.operations import Exit, Op, Terminator
from fakecuda._ptx.registers import Parameter, Preset, Register, Relocation
from fakecuda._ptx.syntax import Function, Variable


class BasicBlock:
    """Operations that run in order, then `end`, whose class says what the successors are."""

    __slots__ = ("callee", "end", "loop_depth", "ops", "polls", "successors")

    def __init__(self) -> None:
        self.ops: list[Op] = []
        self.end: Terminator = Exit()
        self.successors: list[BasicBlock] = []
        self.callee: Routine | None = None
        self.loop_depth = 0
        self.polls = False  # it closes a loop that may be waiting for another thread

    def all_ops(self) -> list[Op]:
        return [*self.ops, self.end]


class Loop(NamedTuple):
    blocks: list[BasicBlock]  # in order, inner loops included; only the last one jumps back to the first


class Routine:
    """A kernel or device function. Its frame in local memory has its results, its parameters, then its variables."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.blocks: list[BasicBlock] = []  # the first is the entry
        self.loops: list[Loop] = []
        self.return_blocks: list[BasicBlock] = []  # where each call of it goes on; a call passes its index here
        self.frame_bytes = 0
        self.gpu_frame_bytes = 0  # as ptxas reported it
        self.frame_size = Register(32, preset=Preset.CONSTANT)  # set once the frame is complete
        self.frame = Register(32)  # the local address of the frame
        self.stack_top = Register(32)  # where a callee's frame starts
        self.call_number = Register(32)  # which of the return blocks this call goes back to
        self.carry = Register(32)  # the flag of add.cc and its kin, which no call preserves
        self.local_offsets: dict[Variable, int] = {}
        self.outgoing_bytes = 0

    def ops(self) -> list[Op]:
        ops: list[Op] = []
        for block in self.blocks:
            ops += block.ops
            ops.append(block.end)
        return ops

    def callees(self) -> list[Routine]:
        return list(dict.fromkeys(block.callee for block in self.blocks if block.callee))


class Kernel:
    """A kernel with every routine that it can call."""

    def __init__(self, function: Function) -> None:
        self.main = Routine(function)
        self.routines = [self.main]  # once ordered, callees come before their callers
        self.shared_addresses: dict[Variable, Register] = {}  # each a constant of its own, so a checker can move it
        self.shared_bytes = 0  # static, padded to the alignment of the dynamic part
        self.shared_size = Register(32, "%total_smem_size", Preset.CONSTANT)  # the same, for the kernel to read
        self.maps_shared = False  # it may reach other blocks' shared memory, so its shared addresses hold a rank
        self.local_bytes = 0
        self.stack_align = Register(32, preset=Preset.CONSTANT, value=16)  # of every frame; a variable may raise it
        self.stack_factor = 0.0  # the bytes of stack that stand for one of a GPU's; zero if its size is known
        self.callee_frame, self.call_number = Register(32), Register(32)
        self.callee_frame.is_linkage = self.call_number.is_linkage = True
        self._presets: dict[tuple[int, Preset, int], Register] = {}
        self._parameters: dict[tuple[int, int, int, bool], Parameter] = {}
        self._relocations: dict[tuple[int, str], Relocation] = {}

    def preset(self, bits: int, preset: Preset, value: int = 0) -> Register:
        register = self._presets.get((bits, preset, value))
        if register is None:
            register = self._presets[bits, preset, value] = Register(bits, "", preset, value)
        return register

    def constant(self, bits: int, value: int) -> Register:
        return self.preset(bits, Preset.CONSTANT, value & (1 << bits) - 1)

    def parameter(self, bits: int, offset: int, size: int, is_signed: bool) -> Parameter:
        key = bits, offset, size, is_signed
        return self._parameters.setdefault(key, Parameter(*key))

    def relocation(self, bits: int, symbol: str) -> Relocation:
        return self._relocations.setdefault((bits, symbol), Relocation(bits, symbol))

    def ops(self) -> list[Op]:
        return [op for routine in self.routines for op in routine.ops()]
