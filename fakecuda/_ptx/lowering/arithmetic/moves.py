"""mov, with its packing and unpacking of vectors."""

from __future__ import annotations

from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.ir import Register
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.emitter import lane_bits
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.parsing.expressions import literal_bits
from fakecuda._ptx.syntax import TYPE_BITS, FloatBits, Operand, Vector


@lowers("mov")
def _move(builder: Builder) -> None:
    builder.allow(("v2", "v4"))
    result, source = builder.operands(2)
    ptx_type, count = builder.type(), int(builder.choice(("v2", "v4"), "v1")[1])
    if ptx_type == "b128":
        ptx_type, count = "b64", 2
        result, source = _as_halves(result), _as_halves(source)
    if count == 1:
        _move_one(builder, result, source, ptx_type)
        return
    values = [Register(lane_bits(ptx_type)) for _ in range(count)]  # results may be sources too
    for value, element in zip(values, builder.elements(source, count), strict=True):
        builder.move(value, _read(builder, element, ptx_type))
    for value, element in zip(values, builder.elements(result, count), strict=True):
        _write(builder, element, value, ptx_type)


def _as_halves(operand: Operand) -> Operand:
    if isinstance(operand, Vector) and len(operand.items) == 4:
        return Vector((Vector(operand.items[:2]), Vector(operand.items[2:])))
    return operand


def _move_one(builder: Builder, result: Operand, source: Operand, ptx_type: str) -> None:
    _write(builder, result, _read(builder, source, ptx_type), ptx_type)


def _part_bits(vector: Vector, ptx_type: str) -> int:
    bits = TYPE_BITS[ptx_type] // max(len(vector.items), 1)
    if len(vector.items) not in (1, 2, 4) or bits < 8:
        raise PtxError(f"a .{ptx_type} cannot be made of {len(vector.items)} parts")
    return bits


def _read(builder: Builder, operand: Operand, ptx_type: str) -> Register:
    if not isinstance(operand, Vector):
        return builder.source(operand, ptx_type)
    bits, width = _part_bits(operand, ptx_type), lane_bits(ptx_type)
    # ptxas cuts a floating-point literal's bits short here, and does not convert it.
    items = [literal_bits(item, "b64") if isinstance(item, float | FloatBits) else item for item in operand.items]
    parts = [builder.source(item, f"b{bits}") for item in items]
    if len(parts) == 2 and bits >= 16:
        return builder.compute(f"pack.b{2 * bits}", *parts)
    packed = builder.resize(parts[0], width)
    for index, part in enumerate(parts[1:], 1):
        packed = builder.compute(f"bfi.b{width}", builder.resize(part, width), packed, index * bits, bits)
    return packed


def _write(builder: Builder, operand: Operand, value: Register, ptx_type: str) -> None:
    if not isinstance(operand, Vector):
        builder.move(builder.result(operand, ptx_type), value)
        return
    bits = _part_bits(operand, ptx_type)
    parts = [builder.compute(f"shr.u{value.bits}", value, index * bits) for index in range(1, len(operand.items))]
    for item, part in zip(operand.items, [value, *parts], strict=True):
        builder.move(builder.result(item, f"b{bits}"), builder.resize(part, max(bits, 32)))
