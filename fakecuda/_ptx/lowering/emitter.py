"""Appends operations and blocks to a routine."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fakecuda._ptx.errors import PtxError, UnsupportedPtxError
from fakecuda._ptx.ir import BasicBlock, Cause, Effect, Entry, Kernel, Op, Register, Routine, Space
from fakecuda._ptx.syntax import TYPE_BITS, Statement
from fakecuda._ptx.table import find_entry, move


def lane_bits(ptx_type: str) -> int:
    """The width of the register that holds a value of this type."""
    bits = TYPE_BITS[ptx_type]
    if bits == 128:
        raise PtxError("this instruction takes no .b128 operand")
    return bits if bits == 1 else max(bits, 32)


class Emitter:
    def __init__(self, kernel: Kernel, routine: Routine) -> None:
        self.kernel = kernel
        self.routine = routine
        self.origin: Statement | None = None
        self.block = BasicBlock()
        routine.blocks.append(self.block)

    def constant(self, value: int, bits: int = 32) -> Register:
        return self.kernel.constant(bits, value)

    def entry(self, opcode: str) -> Entry:
        entry = find_entry(opcode)
        if entry is None:
            raise UnsupportedPtxError(f"the instruction {opcode} is not supported")
        return entry

    def compute(self, opcode: str, *sources: Register | int, into: Register | None = None) -> Register:
        """Apply an entry of the lane table. An int stands for a constant with those bits."""
        entry = self.entry(opcode)
        widths = [lane_bits(ptx_type) for ptx_type in entry.sources]
        registers = [
            self.constant(source, bits) if isinstance(source, int) else source
            for source, bits in zip(sources, widths, strict=True)
        ]
        result = into or Register(lane_bits(entry.result))
        if [register.bits for register in registers] != widths or result.bits != lane_bits(entry.result):
            raise PtxError(f"a register has the wrong width for {opcode}")
        self.block.ops.append(Op("lanes", [result], registers, self.origin, (), Effect.NONE, entry))
        return result

    def move(self, result: Register, source: Register) -> None:
        if result.bits != source.bits:
            raise PtxError("a register has the wrong width")
        self.block.ops.append(move(result, source, self.origin))

    def resize(self, value: Register, bits: int) -> Register:
        """An unsigned value in a register of 32 or 64 bits."""
        if value.bits == bits:
            return value
        if 1 in (bits, value.bits):
            raise PtxError("a predicate and a number cannot stand for each other")
        return self.compute(f"cvt.u{bits}.u{value.bits}", value)

    def emit(
        self,
        kind: str,
        results: Sequence[Register] = (),
        sources: Sequence[Register] = (),
        arguments: Sequence[int] = (),
        effect: Effect = Effect.ACTS,
        entry: Entry | None = None,
    ) -> None:
        """Add an operation for the executor's handler of that name."""
        self.block.ops.append(Op(kind, results, sources, self.origin, arguments, effect, entry))

    def load(
        self,
        results: Sequence[Register],
        space: Space,
        address: tuple[Register, int],
        size: int,
        signed: bool = False,
        effect: Effect = Effect.ACTS,
    ) -> None:
        """Read consecutive elements of `size` bytes from a register plus an offset."""
        self.emit("load", results, [address[0]], (space, address[1], size, signed), effect)

    def store(self, values: Sequence[Register], space: Space, address: tuple[Register, int], size: int) -> None:
        self.emit("store", (), [address[0], *values], (space, address[1], size))

    def fail(self, cause: Cause) -> None:
        self.emit("fault", arguments=[cause.value[0], list(Cause).index(cause)])

    def end_block(self, kind: str, sources: Sequence[Register] = (), successors: Sequence[BasicBlock] = ()) -> None:
        self.block.end = Op(kind, (), sources, self.origin)
        self.block.successors = list(successors)

    def start_block(self, block: BasicBlock) -> None:
        self.routine.blocks.append(block)
        self.block = block

    def continue_in(self, block: BasicBlock) -> None:
        self.end_block("jump", (), [block])
        self.start_block(block)

    @contextmanager
    def when(self, predicate: Register, holds: bool = True) -> Iterator[None]:
        """What is added inside runs only in the lanes where `predicate` equals `holds`."""
        inside, after = BasicBlock(), BasicBlock()
        self.end_block("branch", [predicate], [inside, after] if holds else [after, inside])
        self.start_block(inside)
        yield
        self.continue_in(after)
