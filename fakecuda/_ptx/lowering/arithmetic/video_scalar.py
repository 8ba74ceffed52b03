"""The video instructions on one byte, half or word.

GPUs since sm_70 lack them. The code that ptxas puts in their place departs from the manual where a comment here
says so, and a program sees that code's results.
"""

from __future__ import annotations

from fakecuda._ptx.ir import Register
from fakecuda._ptx.lowering.arithmetic.video_steps import (
    TESTS,
    bad_selector,
    combine,
    largest,
    saturate,
    signs,
    split_selector,
)
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.syntax import Negated, Operand

_SECONDARY = ("add", "min", "max")
# The start and the length in bits.
_FIELDS = {"": (0, 32), "h0": (0, 16), "h1": (16, 16), **{f"b{index}": (8 * index, 8) for index in range(4)}}


def _field(builder: Builder, selector: str) -> tuple[int, int]:
    if selector not in _FIELDS:
        raise bad_selector(builder, selector)
    return _FIELDS[selector]


def _read(builder: Builder, operand: Operand, sign: str) -> Register:
    name, selector = split_selector(builder, operand)
    return builder.compute(f"bfe.{sign}32", builder.source(name, "b32"), *_field(builder, selector))


def _read_wide(builder: Builder, operand: Operand, sign: str) -> Register:
    return builder.compute(f"cvt.s64.{sign}32", _read(builder, operand, sign))


def _low_bits(builder: Builder, value: Register, bits: int) -> Register:
    return builder.compute("bfe.s64", value, 0, bits)


def _finish(builder: Builder, value: Register, sign: str) -> None:
    """Apply the secondary operation or the merge, and write the result."""
    secondary = builder.choice(_SECONDARY, "")
    result, selector = split_selector(builder, builder.statement.operands[0])
    operands = builder.operands(4 if secondary or selector else 3)
    if secondary:
        value = builder.compute(f"{secondary}.{sign}64", value, _read_wide(builder, operands[3], sign))
    value = builder.resize(value, 32)
    if selector:
        if selector == "h1":  # gets the upper half of the value, not the lower
            value = builder.compute("shr.u32", value, 16)
        value = builder.compute("bfi.b32", value, builder.source(operands[3], "b32"), *_field(builder, selector))
    builder.move(builder.result(result, "b32"), value)


@lowers("vadd", "vsub", "vabsdiff", "vmin", "vmax", "vset")
def _arithmetic(builder: Builder) -> None:
    name, (sign, a_sign, b_sign) = builder.words[0][1:], signs(builder)
    builder.allow(_SECONDARY, TESTS if name == "set" else ("sat",))
    result, a, b = builder.operands(3, 4)[:3]
    value = combine(builder, name, _read_wide(builder, a, a_sign), _read_wide(builder, b, b_sign))
    if "sat" in builder.words:
        _, bits = _field(builder, split_selector(builder, result)[1])
        if bits < 32:  # a negative value counts as too large
            value = builder.compute("min.u64", value, largest(sign, bits))
        elif sign == "u":  # nothing counts as too large
            value = builder.compute("max.s64", value, 0)
        else:
            value = saturate(builder, value, sign, 32)
    if name in ("add", "sub"):  # the carry is lost before the secondary operation
        value = _low_bits(builder, value, 32)
    _finish(builder, value, sign)


@lowers("vshl", "vshr")
def _shift(builder: Builder) -> None:
    builder.allow(_SECONDARY, ("sat", "clamp", "wrap"))
    sign, a_sign, _ = signs(builder)
    a, b = builder.operands(3, 4)[1:3]
    limit = ("min.u32", 32) if builder.choice(("clamp", "wrap")) == "clamp" else ("and.b32", 31)
    count = builder.compute(limit[0], _read(builder, b, "u"), limit[1])
    value = builder.compute(
        "shl.b64" if builder.words[0] == "vshl" else "shr.s64", _read_wide(builder, a, a_sign), count
    )
    if "sat" in builder.words:  # always to a word, from 34 bits
        value = _low_bits(builder, saturate(builder, _low_bits(builder, value, 34), sign, 32), 32)
    _finish(builder, value, sign)


@lowers("vmad")
def _multiply_add(builder: Builder) -> None:
    builder.allow(("po", "sat", "shr7", "shr15"))
    result, a, b, c = builder.operands(4)
    _, a_sign, b_sign = signs(builder)
    negates_product, negates_c = isinstance(a, Negated) != isinstance(b, Negated), isinstance(c, Negated)
    sign = "s" if "s" in (a_sign, b_sign) or negates_product or negates_c else "u"
    # Whole words are signed here, whatever their type.
    product = builder.compute("mul.wide.s32", _read(builder, a, a_sign), _read(builder, b, b_sign))
    value = builder.constant("po" in builder.words, 64)
    for term, negates in (
        (product, negates_product),
        (builder.compute("cvt.s64.s32", _read(builder, c, "s")), negates_c),
    ):
        value = builder.compute("sub.s64" if negates else "add.s64", value, term)
    value = builder.compute(f"shr.{sign}64", value, int(builder.choice(("shr7", "shr15"), "shr0")[3:]))
    if "sat" in builder.words:
        value = saturate(builder, value, sign, 32)
    builder.move(builder.result(result, "b32"), builder.resize(value, 32))
