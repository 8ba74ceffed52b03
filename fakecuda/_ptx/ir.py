"""The intermediate form: routines made of basic blocks of unguarded operations on registers.

An operation's `kind` names its handler in the executor. PTX's guards have become branches, its narrow registers are 32
bits wide, and its literals, kernel parameters and special registers are registers that no operation writes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum, IntEnum
from typing import NamedTuple

from fakecuda._ptx.syntax import Function, Statement, Variable

# Generic addresses of shared and local memory lie in windows of 4 GB. All other addresses are the host's.
SHARED_WINDOW = 0x9000_0000_0000
LOCAL_WINDOW = 0x9001_0000_0000
ARRAY_BITS = 22  # the checker numbers shared and local arrays in the bits of their addresses above these
RESERVED_SHARED_BYTES = 1024  # the system's, at the start of each block's shared memory
KERNEL_FRAME = 128  # a local address above zero: a GPU lets an index run a little below an array


class Space(IntEnum):
    GENERIC = 0
    GLOBAL = 1  # constants and kernel parameters too
    SHARED = 2
    LOCAL = 3


class Preset(IntEnum):
    """What a register that no operation writes holds."""

    CONSTANT = 0
    PARAMETER = 1  # `value` is the offset, the size in bytes << 16, and 1 << 24 if it is sign-extended
    THREAD_INDEX = 2  # `value` is the axis, or 3 for the linear index
    BLOCK_INDEX = 3  # likewise
    BLOCK_SIZE = 4  # `value` is the axis
    GRID_SIZE = 5
    PARAMETER_ADDRESS = 6
    WORKSPACE_ADDRESS = 7  # the grid barrier of a cooperative launch
    DYNAMIC_SHARED_BYTES = 8
    MULTIPROCESSORS = 9
    GRID_NUMBER = 10


class Fault(IntEnum):
    """Why a kernel was stopped."""

    ILLEGAL_ADDRESS = 1
    MISALIGNED_ADDRESS = 2
    ASSERT = 3
    TRAP = 4
    ILLEGAL_INSTRUCTION = 5
    INVALID_ADDRESS_SPACE = 6
    INVALID_PC = 7
    STACK_OVERFLOW = 8
    DEADLOCK = 9
    OUT_OF_MEMORY = 10


class Cause(Enum):
    """What a "fault" operation reports. Its arguments are the fault and the cause's place in this list."""

    TRAP = Fault.TRAP, "a trap"
    BAD_CALLEE = Fault.INVALID_PC, "a call through a pointer to no function of this type"
    SURPLUS_ARRIVAL = Fault.TRAP, "more arrivals at an mbarrier than it was waiting for"
    BULK_SIZE = Fault.ILLEGAL_INSTRUCTION, "a bulk copy whose size is no multiple of 16 bytes"
    NO_CLUSTER = Fault.ILLEGAL_INSTRUCTION, "st.async or red.async without __cluster_dims__"


class Effect(IntEnum):
    NONE = 0  # the operation may be removed if its results are unused
    ACTS = 1
    WAITS = 2  # lanes may stay here while others of their warp run
    OBSERVES = 3  # the result may change with no action of this thread, so a loop may be waiting for that


class Entry(NamedTuple):
    """An instruction of the lane table."""

    name: str
    number: int
    result: str
    sources: tuple[str, ...]


class Register:
    __slots__ = ("bits", "is_linkage", "name", "preset", "value")

    def __init__(self, bits: int, name: str = "", preset: Preset | None = None, value: int = 0) -> None:
        self.bits = bits  # 1, 32 or 64
        self.name = name  # in the PTX; empty if the decoder made it
        self.preset = preset
        self.value = value
        self.is_linkage = False  # it carries a value from one routine to another

    def __repr__(self) -> str:
        if self.preset is not None:
            return f"{self.preset.name.lower()}({self.value:#x})"
        return self.name or f"%t{id(self) >> 4 & 0xFFFF:x}"


class Op:
    __slots__ = ("arguments", "effect", "entry", "kind", "results", "sources", "statement")

    def __init__(
        self,
        kind: str,
        results: Sequence[Register],
        sources: Sequence[Register],
        statement: Statement | None,
        arguments: Sequence[int] = (),
        effect: Effect = Effect.ACTS,
        entry: Entry | None = None,
    ) -> None:
        self.kind = kind
        self.results = list(results)
        self.sources = list(sources)
        self.statement = statement
        self.arguments = tuple(arguments)  # at most six integers for the handler
        self.effect = effect
        self.entry = entry  # what a "lanes" operation computes, or how an "atomic" combines

    def line(self) -> object:
        """Equal for the operations of one line: of the source if the PTX names it, or else of the PTX."""
        return self.statement and (self.statement.site.frames or self.statement.site.ptx_line)

    def __repr__(self) -> str:
        name = self.entry.name if self.entry and self.kind == "lanes" else self.kind
        return f"{self.results} = {name} {self.sources} {self.arguments or ''}"


class BasicBlock:
    """Operations that run in order, then `end`, whose kind says what the successors are.

    jump: the next block. branch: those for a true and a false source. switch: one for each value of the source.
    call: the block that `callee` returns to. return and exit: none.
    """

    __slots__ = ("callee", "end", "loop_depth", "ops", "polls", "successors")

    def __init__(self) -> None:
        self.ops: list[Op] = []
        self.end = Op("exit", (), (), None)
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
        self.frame_size = Register(32, preset=Preset.CONSTANT)  # set once the frame is complete
        self.frame = Register(32)  # the local address of the frame
        self.stack_top = Register(32)  # where a callee's frame starts
        self.call_number = Register(32)  # which of the return blocks this call goes back to
        self.local_offsets: dict[Variable, int] = {}
        self.outgoing_bytes = 0

    def ops(self) -> Iterator[Op]:
        for block in self.blocks:
            yield from block.ops
            yield block.end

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
        self.local_bytes = 0
        self.stack_align = Register(32, preset=Preset.CONSTANT, value=16)  # of every frame; a variable may raise it
        self.stack_factor = 0.0  # the bytes of stack that stand for one of a GPU's; zero if its size is known
        self.callee_frame, self.call_number = Register(32), Register(32)
        self.callee_frame.is_linkage = self.call_number.is_linkage = True
        self._presets: dict[tuple[int, Preset, int], Register] = {}

    def preset(self, bits: int, preset: Preset, value: int = 0) -> Register:
        register = self._presets.get((bits, preset, value))
        if register is None:
            register = self._presets[bits, preset, value] = Register(bits, "", preset, value)
        return register

    def constant(self, bits: int, value: int) -> Register:
        return self.preset(bits, Preset.CONSTANT, value & (1 << bits) - 1)

    def ops(self) -> Iterator[Op]:
        for routine in self.routines:
            yield from routine.ops()
