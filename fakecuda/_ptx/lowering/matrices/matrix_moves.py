"""ldmatrix, stmatrix and movmatrix, on tiles of 8 rows of 16 bytes.

As a fragment, a tile is one register: lane 4 * r + w holds word w of row r. In memory, a lane moves a whole row with
an ordinary 16-byte access, so faults, the checker and the profiler treat it as one.
"""

from __future__ import annotations

from collections.abc import Sequence

from fakecuda._ptx.ir import AccessKind, Op, Register, RowsToTiles, Space, TilesToRows, TransposeTiles
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.lowering.special_registers import lane_number
from fakecuda._ptx.lowering.synchronization.barriers import converge

_COUNTS = ("x1", "x2", "x4")
_WORDS = ("sync", "aligned", "m8n8", "trans", "shared", "shared::cta")


def exchange(builder: Builder, op: Op, count: int, sources: Sequence[Register]) -> list[Register]:
    """The results of an operation that reads the registers of every lane in the warp."""
    results = [Register(32) for _ in range(count)]
    converge(builder)
    builder.emit(op, results, sources)
    return results


def transpose(builder: Builder, tiles: Sequence[Register]) -> list[Register]:
    """Each tile as 8 x 8 elements of 16 bits."""
    return exchange(builder, TransposeTiles(), len(tiles), tiles)


def load_tiles(builder: Builder, count: int, space: Space, address: tuple[Register, int]) -> list[Register]:
    """Lane 8 * t + r has the address of row r of tile t."""
    row = [Register(32) for _ in range(4)]
    if count == 4:
        builder.load(AccessKind.MATRIX, row, space, address, 4)
    else:
        for word in row:
            builder.move(word, builder.constant(0))
        with builder.when(_has_row(builder, count)):
            builder.load(AccessKind.MATRIX, row, space, address, 4)
    return exchange(builder, RowsToTiles(), count, row)


def _has_row(builder: Builder, count: int) -> Register:
    return builder.compute("setp.lt.u32", lane_number(builder), 8 * count)


def _tile_count(builder: Builder) -> int:
    builder.allow(_WORDS, _COUNTS)
    if builder.type() != "b16":
        raise builder.unsupported()
    return int(builder.choice(_COUNTS)[1])


@lowers("ldmatrix")
def _load_matrix(builder: Builder) -> None:
    count, (target, place) = _tile_count(builder), builder.operands(2)
    tiles = load_tiles(builder, count, *builder.address(place, builder.space()))
    if "trans" in builder.words:
        tiles = transpose(builder, tiles)
    for element, tile in zip(builder.elements(target, count), tiles, strict=True):
        builder.move(builder.result(element, "b32"), tile)


@lowers("stmatrix")
def _store_matrix(builder: Builder) -> None:
    count, (place, source) = _tile_count(builder), builder.operands(2)
    tiles = [builder.source(element, "b32") for element in builder.elements(source, count)]
    row = exchange(builder, TilesToRows(), 4, transpose(builder, tiles) if "trans" in builder.words else tiles)
    with builder.when(_has_row(builder, count)):
        builder.store(AccessKind.MATRIX, row, *builder.address(place, builder.space()), 4)
    converge(builder)


@lowers("movmatrix")
def _move_matrix(builder: Builder) -> None:
    builder.allow(_WORDS)
    target, source = builder.operands(2)
    builder.move(builder.result(target, "b32"), *transpose(builder, [builder.source(source, "b32")]))
