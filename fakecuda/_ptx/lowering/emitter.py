"""Appends operations and blocks to a routine."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from fakecuda._ptx.errors import PtxError, UnsupportedPtxError
from fakecuda._ptx.ir import (
    AccessKind,
    BasicBlock,
    Branch,
    Cause,
    Compute,
    Entry,
    Fail,
    Jump,
    Kernel,
    Load,
    Op,
    Register,
    Routine,
    Space,
    Store,
    Terminator,
)
from fakecuda._ptx.syntax import TYPE_BITS, Statement
from fakecuda._ptx.table import find_entry, move


@cache
def lane_bits(ptx_type: str) -> int:
    """The width of the register that holds a value of this type."""
    bits = TYPE_BITS[ptx_type]
    if bits == 128:
        raise PtxError("this instruction takes no .b128 operand")
    return bits if bits == 1 else max(bits, 32)


@cache
def _source_bits(entry: Entry) -> list[int]:
    return [lane_bits(ptx_type) for ptx_type in entry.sources]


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
        widths = _source_bits(entry)
        registers = [
            self.constant(source, bits) if isinstance(source, int) else source
            for source, bits in zip(sources, widths, strict=True)
        ]
        result = into or Register(lane_bits(entry.result))
        if [register.bits for register in registers] != widths or result.bits != lane_bits(entry.result):
            raise PtxError(f"a register has the wrong width for {opcode}")
        self.block.ops.append(Compute(entry, results=[result], sources=registers, statement=self.origin))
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

    def emit(self, op: Op, results: Sequence[Register] = (), sources: Sequence[Register] = ()) -> None:
        op.results, op.sources, op.statement = list(results), list(sources), self.origin
        self.block.ops.append(op)

    def load(
        self, kind: AccessKind, results: Sequence[Register], space: Space, address: tuple[Register, int], size: int
    ) -> None:
        """A weak read of consecutive elements of `size` bytes, from a register plus an offset."""
        base, offset = address
        self.emit(Load(kind, space, offset, size), results, [base])

    def store(
        self, kind: AccessKind, values: Sequence[Register], space: Space, address: tuple[Register, int], size: int
    ) -> None:
        base, offset = address
        self.emit(Store(kind, space, offset, size), (), [base, *values])

    def fail(self, cause: Cause) -> None:
        self.emit(Fail(cause))

    def end_block(
        self, kind: type[Terminator], sources: Sequence[Register] = (), successors: Sequence[BasicBlock] = ()
    ) -> None:
        self.block.end = kind(sources=list(sources), statement=self.origin)
        self.block.successors = list(successors)

    def start_block(self, block: BasicBlock) -> None:
        self.routine.blocks.append(block)
        self.block = block

    def continue_in(self, block: BasicBlock) -> None:
        self.end_block(Jump, (), [block])
        self.start_block(block)

    @contextmanager
    def when(self, predicate: Register, holds: bool = True) -> Iterator[None]:
        """What is added inside runs only in the lanes where `predicate` equals `holds`."""
        inside, after = BasicBlock(), BasicBlock()
        self.end_block(Branch, [predicate], [inside, after] if holds else [after, inside])
        self.start_block(inside)
        yield
        self.continue_in(after)
