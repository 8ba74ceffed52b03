"""wmma, as ptxas makes it for compute capability 8.0 and later: loads, stores and mma's products.

PTX leaves the layout of a fragment open, but programs that index `fragment.x` depend on it, so it is the GPU's.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fakecuda._ptx.ir import AccessKind, Register, Space
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.matrices.matrix_moves import load_tiles, transpose
from fakecuda._ptx.lowering.matrices.matrix_products import (
    ELEMENT_BITS,
    PRODUCT_WORDS,
    Types,
    multiply,
    read_fragment,
    register_count,
    shape_of,
    write_fragment,
)
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.lowering.special_registers import lane_number
from fakecuda._ptx.lowering.synchronization.barriers import converge
from fakecuda._ptx.syntax import Operand

_COMMON_SHAPES = [(16, 16, 16), (32, 8, 16), (8, 32, 16)]
_SHAPES = {
    **dict.fromkeys(("f16", "bf16", "s8", "u8"), _COMMON_SHAPES),
    **dict.fromkeys(("s4", "u4"), [(8, 8, 32)]),  # noqa: RUF024
    **{"tf32": [(16, 16, 8)], "f64": [(8, 8, 4)], "b1": [(8, 8, 128)]},
}
_ACCUMULATORS = {"f16": ("f16", "f32"), "bf16": ("f32",), "tf32": ("f32",), "f64": ("f64",)}
_HALF_REGISTERS = 8  # a multiplicand of halves repeats its registers until it has this many


def _accumulators(multiplicand: str) -> tuple[str, ...]:
    return _ACCUMULATORS.get(multiplicand, ("s32",))


class _Fragment(NamedTuple):
    """Tiles of 8 lines, in which lane 4 * line + part holds `run` elements that follow each other along the line."""

    tiles: list[tuple[int, int]]  # the first line of each, and its first element along the line
    run: int
    bits: int
    lines_are_rows: bool
    rows: int
    columns: int
    registers: int  # in the instruction, with the repeats


def _fragment(matrix: str, shape: tuple[int, int, int], element: str) -> _Fragment:
    m, n, k = shape
    bits, swapped = ELEMENT_BITS[element], m < n  # the wide shape is computed as the transpose, B x A
    if matrix in "cd":
        tall, narrow = max(m, n), min(m, n)
        tiles = [(line, start) for start in range(0, narrow, 8) for line in range(0, tall, 8)]
        return _Fragment(tiles, 2, bits, not swapped, m, n, register_count(m * n, element))
    lines, run = m if matrix == "a" else n, max(32 // bits, 1)
    group = min(lines, 16) if (matrix == "a") != swapped else 8
    tiles = [
        (first + line, start)
        for first in range(0, lines, group)
        for start in range(0, k, 4 * run)
        for line in range(0, group, 8)
    ]
    size = (m, k) if matrix == "a" else (k, n)
    return _Fragment(tiles, run, bits, matrix == "a", *size, _HALF_REGISTERS if element == "f16" else len(tiles))


class _Memory:
    """The matrix that a load or a store names, as runs of memory that are `stride` elements apart."""

    def __init__(self, builder: Builder, matrices: str, place: Operand, stride: Sequence[Operand]) -> None:
        word, shape = shape_of(builder)
        spaces = ("global", "shared", "shared::cta")
        builder.allow(("load", "store", "sync", "aligned", "row", "col", word), matrices, spaces, ELEMENT_BITS)
        self.matrix, self.element = builder.choice(matrices), builder.choice(ELEMENT_BITS)
        inputs = [name for name, shapes in _SHAPES.items() if shape in shapes]
        if self.element not in (inputs if self.matrix in "ab" else sum(map(_accumulators, inputs), ())):
            raise builder.unsupported()
        self.builder, self.fragment = builder, _fragment(self.matrix, shape, self.element)
        by_rows = builder.choice(("row", "col")) == "row"
        self.is_transposed = by_rows != self.fragment.lines_are_rows
        if self.is_transposed and self.fragment.bits < 8:
            raise builder.unsupported()
        self.space, (self._base, self._offset) = builder.address(place, builder.space())
        elements = builder.source(
            stride[0] if stride else self.fragment.columns if by_rows else self.fragment.rows, "u32"
        )
        shift = self.fragment.bits.bit_length() - 4
        elements = builder.resize(elements, self._base.bits)
        bits = self._base.bits
        self._pitch = builder.compute(f"shl.b{bits}" if shift > 0 else f"shr.u{bits}", elements, abs(shift))

    def _step(self, address: Register, runs: Register | int, bytes_along: Register | None = None) -> Register:
        builder, bits = self.builder, self._base.bits
        runs = runs if isinstance(runs, int) else builder.resize(runs, bits)
        address = builder.compute(f"mad.lo.s{bits}", runs, self._pitch, address)
        return builder.compute(f"add.s{bits}", address, builder.resize(bytes_along, bits)) if bytes_along else address

    def _starts(self) -> list[tuple[int, int]]:
        """The first run of each tile, and its first byte in that run."""
        tiles = [tile[::-1] if self.is_transposed else tile for tile in self.fragment.tiles]
        return [(run, along * self.fragment.bits // 8) for run, along in tiles]

    def places(self) -> Iterator[tuple[Register, int]]:
        """A lane's address in each tile; or, if its elements are not neighbours in memory, that of each element."""
        builder, fragment, size = self.builder, self.fragment, self.fragment.bits // 8
        lane = lane_number(builder)
        line, part = builder.compute("shr.u32", lane, 2), builder.compute("and.b32", lane, 3)
        if self.is_scattered:
            run, along = builder.compute("mul.lo.s32", part, fragment.run), builder.compute("mul.lo.s32", line, size)
        else:
            run, along = line, builder.compute("mul.lo.s32", part, fragment.run * fragment.bits // 8)
        addresses = {0: self._step(self._base, run, along)}
        for first, start in self._starts():
            for runs in range(first, first + (fragment.run if self.is_scattered else 1)):
                if runs not in addresses:
                    addresses[runs] = self._step(addresses[0], runs)
                yield addresses[runs], self._offset + start

    @property
    def is_scattered(self) -> bool:
        """Tiles of 16-bit elements are read as they lie, and then transposed in registers."""
        return self.is_transposed and self.fragment.bits != 16

    def load(self) -> list[Register]:
        builder, fragment = self.builder, self.fragment
        if self.space == Space.SHARED and self.matrix in "ab" and fragment.bits <= 16 and not self.is_scattered:
            registers = self._load_rows()
        else:
            count, size = self._access()
            registers = []
            for address in self.places():
                registers += [Register(max(fragment.bits, 32)) for _ in range(count)]
                builder.load(AccessKind.MATRIX, registers[-count:], self.space, address, size)
            if size == 1:
                registers = [self._pack_bytes(registers[first : first + 4]) for first in range(0, len(registers), 4)]
        return transpose(builder, registers) if self.is_transposed and not self.is_scattered else registers

    def _load_rows(self) -> list[Register]:
        """With ldmatrix, which faults unless every row is aligned to 16 bytes."""
        builder, starts, registers = self.builder, self._starts(), []
        lane = lane_number(builder)
        row, shift = builder.compute("and.b32", lane, 7), builder.compute("and.b32", lane, 24)
        for first in range(0, len(starts), 4):
            tiles = starts[first : first + 4]
            tables = (sum(tile[axis] << 8 * index for index, tile in enumerate(tiles)) for axis in (0, 1))
            run, along = (builder.compute("bfe.u32", table, shift, 8) for table in tables)
            address = self._step(self._base, builder.compute("add.s32", run, row), along)
            registers += load_tiles(builder, len(tiles), self.space, (address, self._offset))
        return registers

    def _pack_bytes(self, parts: list[Register]) -> Register:
        low, high = (self.builder.compute("prmt.b32", *parts[first : first + 2], 0x40) for first in (0, 2))
        return self.builder.compute("pack.b32", low, high)

    def _access(self) -> tuple[int, int]:
        """The registers that one access moves, and the bytes of each."""
        bits = self.fragment.bits
        if self.is_scattered:
            return 1, bits // 8
        return (self.fragment.run, bits // 8) if bits >= 32 else (1, 4)

    def store(self, registers: list[Register]) -> None:
        if self.is_transposed and not self.is_scattered:
            registers = transpose(self.builder, registers)
        count, size = self._access()
        for index, address in enumerate(self.places()):
            self.builder.store(
                AccessKind.MATRIX, registers[index * count : (index + 1) * count], self.space, address, size
            )


@lowers("wmma.load")
def _load(builder: Builder) -> None:
    target, place, *stride = builder.operands(2, 3)
    converge(builder)
    memory = _Memory(builder, "abc", place, stride)
    registers = memory.load()
    write_fragment(builder, target, registers * (memory.fragment.registers // len(registers)))


@lowers("wmma.store")
def _store(builder: Builder) -> None:
    place, source, *stride = builder.operands(2, 3)
    converge(builder)
    memory = _Memory(builder, "d", place, stride)
    memory.store(read_fragment(builder, source, memory.fragment.registers, memory.element))


def _halves(registers: list[Register]) -> list[list[Register]]:
    return [registers[: len(registers) // 2], registers[len(registers) // 2 :]]


@lowers("wmma.mma")
def _multiply_and_add(builder: Builder) -> None:
    word, shape = shape_of(builder)
    builder.allow(PRODUCT_WORDS, ("mma", word))
    names = [word for word in builder.words if word in ELEMENT_BITS]
    if len(names) not in (2, 4):
        raise builder.unsupported()
    types = Types(*names) if len(names) == 4 else Types(names[0], "f16", "f16", names[1])
    if types.a != types.b or shape not in _SHAPES.get(types.a, ()) or {types.c, types.d} - set(_accumulators(types.a)):
        raise builder.unsupported()
    if "satfinite" in builder.words and types.d != "s32":
        raise builder.unsupported()
    target, *operands = builder.operands(4)
    fragments = [_fragment(matrix, shape, element) for matrix, element in zip("abc", types[1:], strict=True)]
    a, b, c = (
        read_fragment(builder, operand, fragment.registers, element)
        for operand, fragment, element in zip(operands, fragments, types[1:], strict=True)
    )
    a, b = a[: len(fragments[0].tiles)], b[: len(fragments[1].tiles)]
    m, n, _ = shape
    left, right = (b, a) if m < n else (a, b)
    if m * n == 64:
        write_fragment(builder, target, multiply(builder, types, left, right, c))
        return
    lefts, rights = ([left] * 2, _halves(right)) if m == n else (_halves(left), [right] * 2)
    d: list[Register] = []
    for left, right, sums in zip(lefts, rights, _halves(c), strict=True):
        # ptxas takes two steps of four for tf32, and each step rounds.
        steps = zip(_halves(left), _halves(right), strict=True) if types.a == "tf32" else [(left, right)]
        for left_part, right_part in steps:
            sums = multiply(builder, types, left_part, right_part, sums)
        d += sums
    write_fragment(builder, target, d)
