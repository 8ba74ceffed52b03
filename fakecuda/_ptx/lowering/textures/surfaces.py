"""suld, sust and sured: a handler finds the address, and an ordinary access follows, for the checker to see."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from fakecuda._ptx.ir import (
    AccessKind,
    Atomic,
    AtomicOperation,
    BoundaryMode,
    LocateTexel,
    MoveUnaligned,
    Order,
    QueryTexture,
    Register,
    Scope,
    Space,
    StoreTexel,
    TextureProperty,
)
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.lowering.textures.textures import GEOMETRIES, Place, read_place
from fakecuda._ptx.syntax import TYPE_BITS, Operand

_POLICIES = ("trap", "clamp", "zero")
_WORDS = ("1d", "2d", "3d", "a1d", "a2d", "v2", "v4", "ca", "cg", "cs", "cv", "wb", "wt", *_POLICIES)
_REDUCTIONS = ("add", "min", "max", "and", "or")
_WHOLE_TEXEL = 0


def _shape(builder: Builder) -> tuple[str, int, int]:
    """The type, the bytes and the number of the elements."""
    ptx_type, count = builder.type(), int(builder.choice(("v2", "v4"), "v1")[1])
    size = TYPE_BITS[ptx_type] // 8
    if not 0 < size <= 8 or size * count > 16:
        raise builder.unsupported()
    return ptx_type, size, count


@contextmanager
def _at(builder: Builder, place: Place, size: int) -> Iterator[Register]:
    """The address, in the lanes whose access is not dropped."""
    policy, geometry = builder.choice(_POLICIES, "trap"), builder.choice(GEOMETRIES)
    axes, is_layered = GEOMETRIES[geometry], geometry.startswith("a")
    address, (x, y, z) = Register(64), place.coordinates
    sources = [place.handle, x, y, place.layer if is_layered else z]
    builder.emit(LocateTexel(size, BoundaryMode[policy.upper()], axes, is_layered), [address], sources)
    with builder.when(builder.compute("setp.ne.b64", address, 0)):
        yield address


def _move(builder: Builder, place: Operand, registers: list[Register], size: int, stores: bool) -> None:
    width = size * len(registers)
    with _at(builder, read_place(builder, place, "s32"), width) as address:
        is_aligned = builder.compute("setp.eq.b64", builder.compute("and.b64", address, width - 1), 0)
        with builder.when(is_aligned):
            (builder.store if stores else builder.load)(AccessKind.SURFACE, registers, Space.GLOBAL, (address, 0), size)
        with builder.when(is_aligned, holds=False):
            results, values = ([], registers) if stores else (registers, [])
            builder.emit(MoveUnaligned(size), results, [address, *values])


@lowers("suld")
def _load(builder: Builder) -> None:
    builder.allow(_WORDS, ["b"])
    (target, place), (ptx_type, size, count) = builder.operands(2), _shape(builder)
    values = [Register(max(8 * size, 32)) for _ in range(count)]
    for value in values:
        builder.move(value, builder.constant(0, value.bits))
    _move(builder, place, values, size, stores=False)
    for element, value in zip(builder.elements(target, count), values, strict=True):
        builder.move(builder.result(element, ptx_type), value)


@lowers("sust")
def _store(builder: Builder) -> None:
    builder.allow(_WORDS, ("b", "p"))
    (operand, source), (ptx_type, size, count) = builder.operands(2), _shape(builder)
    values = [builder.source(element, ptx_type) for element in builder.elements(source, count)]
    if builder.choice(("b", "p")) == "b":
        _move(builder, operand, values, size, stores=True)
        return
    place = read_place(builder, operand, "s32")
    with _at(builder, place, _WHOLE_TEXEL) as address:
        builder.emit(StoreTexel(), (), [address, place.handle, *values, *[builder.constant(0)] * (4 - count)])


@lowers("sured")
def _reduce(builder: Builder) -> None:
    builder.allow(_WORDS, _REDUCTIONS, ("b", "p"))
    (operand, source), (ptx_type, size, _) = builder.operands(2), _shape(builder)
    operation, by_texel = builder.choice(_REDUCTIONS), builder.choice(("b", "p")) == "p"
    value, place = builder.source(source, ptx_type), read_place(builder, operand, "s32")
    with _at(builder, place, _WHOLE_TEXEL if by_texel else size) as address:

        def combine(kind: str) -> None:
            entry = builder.entry(f"{operation}.{kind}{8 * size}")
            access = AccessKind.SURFACE, Space.GLOBAL, 0, size, Order.RELAXED, Scope.GPU
            atomic = Atomic(*access, operation=AtomicOperation(operation), entry=entry, alignment=size)
            builder.emit(atomic, (), [address, value])

        if by_texel and operation in ("min", "max"):  # the surface's format says whether the values have signs
            builder.emit(
                QueryTexture(TextureProperty.HAS_SIGNS), [answer := Register(32)], [place.handle, builder.constant(0)]
            )
            for kind in "us":
                with builder.when(builder.compute("setp.ne.u32", answer, 0), holds=kind == "s"):
                    combine(kind)
        else:
            combine("u" if operation == "add" else ptx_type[0])
