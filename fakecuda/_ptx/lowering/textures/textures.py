"""tex, tld4 and txq."""

from __future__ import annotations

from typing import NamedTuple

from fakecuda._ptx.errors import PtxError, UnsupportedPtxError
from fakecuda._ptx.ir import FetchMethod, FetchTexture, QueryTexture, Register, TextureProperty
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.syntax import Address, Operand, Pair, Vector

GEOMETRIES = {"1d": 1, "2d": 2, "3d": 3, "a1d": 1, "a2d": 2, "cube": 3, "acube": 3}  # with the axes of each
_CHANNELS = ("r", "g", "b", "a")
_SIZES = ("width", "height", "depth")
_LOWEST_LEVEL = -32.0  # a fetch that gives no level asks for this one, so that no bias lifts it off the first


class Place(NamedTuple):
    """`[handle, {coordinates}]`."""

    handle: Register
    layer: Register
    coordinates: list[Register]  # always three


def read_place(builder: Builder, operand: Operand, coordinate_type: str) -> Place:
    geometry = builder.choice(GEOMETRIES)
    if not isinstance(operand, Address) or operand.base is None or not operand.rest:
        raise PtxError("expected a texture or a surface, and its coordinates, in brackets")
    if len(operand.rest) > 1:
        raise UnsupportedPtxError("samplers that are independent of their textures are not supported")
    is_layered = geometry.startswith("a")
    items = _items(builder, operand.rest[0], is_layered + GEOMETRIES[geometry])
    coordinates = _three(builder, items[is_layered:], coordinate_type)
    return Place(builder.source(operand.base, "u64"), builder.source(items[0] if is_layered else 0, "u32"), coordinates)


def _items(builder: Builder, operand: Operand, count: int) -> tuple[Operand, ...]:
    """The first `count` elements of a vector, which may be padded."""
    if isinstance(operand, Vector) and len(operand.items) >= count:
        return operand.items[:count]
    return builder.elements(operand, count)


def _three(builder: Builder, items: tuple[Operand, ...], ptx_type: str) -> list[Register]:
    return [builder.source(item, ptx_type) for item in items[:3]] + [builder.constant(0)] * (3 - len(items))


def _packed_offsets(builder: Builder, options: list[Operand], axes: int, bits: int) -> Register:
    """The last option may be a depth to compare with, which does nothing: CUDA cannot make a texture that compares."""
    if not (options and isinstance(options[0], Vector)):
        return builder.constant(0)
    # A lone offset is not cut to its field, so as on a GPU a negative one also moves the row.
    packed, *others = (builder.source(item, "s32") for item in _items(builder, options[0], axes))
    for axis, offset in enumerate(others, 1):
        packed = builder.compute("bfi.b32", offset, packed, axis * bits, bits)
    return packed


@lowers("tex", "tld4")
def _fetch(builder: Builder) -> None:
    if {"2dms", "a2dms"}.intersection(builder.words):
        raise UnsupportedPtxError(f"{builder.statement.opcode} is not supported: fakecuda has no multi-sample textures")
    gathers = builder.words[0] == "tld4"
    builder.allow(GEOMETRIES, ("v2", "v4"), _CHANNELS if gathers else ("base", "level", "grad"))
    geometry, types, mode = builder.choice(GEOMETRIES), builder.types(), builder.choice(("level", "grad"), "base")
    if len(types) != 2 or types[0] not in ("u32", "s32", "f32", "f16", "f16x2") or types[1] not in ("s32", "f32"):
        raise builder.unsupported()
    axes, details = GEOMETRIES[geometry], {"base": 0, "level": 1, "grad": 2}[mode]
    target, place, *rest = builder.operands(*range(2 + details, 5 + details))
    handle, layer, coordinates = read_place(builder, place, types[1])
    if types[1] == "s32":
        method = FetchMethod.BY_INDEX_AT_LEVEL if mode == "level" else FetchMethod.BY_INDEX
        detail = [builder.source(rest[0] if mode == "level" else 0, "s32")]
    elif mode == "grad":
        method = FetchMethod.BY_GRADIENTS
        detail = [word for gradient in rest[:2] for word in _three(builder, _items(builder, gradient, axes), "f32")]
    else:
        method = FetchMethod.GATHER if gathers else FetchMethod.AT_LEVEL
        detail = [builder.source(rest[0] if mode == "level" else _LOWEST_LEVEL, "f32")]
    offsets = _packed_offsets(builder, rest[details:], axes, 6 if gathers else 4)
    channels = [Register(32) for _ in _CHANNELS]
    is_flat = "cube" in geometry or (geometry, types[1]) == ("1d", "f32")  # the GPU reads both in two dimensions
    fetch = FetchTexture(
        2 if is_flat else axes, "cube" in geometry, method, _CHANNELS.index(builder.choice(_CHANNELS, "r"))
    )
    builder.emit(fetch, channels, [handle, layer, *coordinates, offsets, *detail])
    _deliver(builder, target, channels, types[0])


def _deliver(builder: Builder, target: Operand, channels: list[Register], ptx_type: str) -> None:
    """Only halves are converted. For the other types the bits are the texture's, whatever the instruction expects."""
    if isinstance(target, Pair):
        builder.move(builder.result(target.second, "pred"), builder.constant(1, 1))  # every texel is resident
        target = target.first
    if ptx_type == "f16":
        channels = [builder.compute("cvt.rn.f16.f32", channel) for channel in channels]
    elif ptx_type == "f16x2":
        channels = [builder.compute("cvt.rn.f16x2.f32", channels[low + 1], channels[low]) for low in (0, 2)]
    for element, channel in zip(builder.elements(target, len(channels)), channels, strict=True):
        builder.move(builder.result(element, ptx_type), channel)


@lowers("txq", "suq")
def _query(builder: Builder) -> None:
    """A GPU's driver does not load a kernel that asks an object about anything but its sizes."""
    builder.allow(_SIZES, ["level"])
    target, place, *level = builder.operands(3 if "level" in builder.words else 2)
    if not isinstance(place, Address) or place.base is None:
        raise PtxError("expected a texture or a surface in brackets")
    sources = [builder.source(place.base, "u64"), builder.source(level[0] if level else 0, "s32")]
    query = QueryTexture(TextureProperty[builder.choice(_SIZES).upper()], is_surface=builder.words[0] == "suq")
    builder.emit(query, [builder.result(target, "b32")], sources)
