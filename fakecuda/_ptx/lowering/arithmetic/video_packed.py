"""The video instructions on two halves or four bytes at once."""

from __future__ import annotations

import re

from fakecuda._ptx.ir import Register
from fakecuda._ptx.lowering.arithmetic.video_steps import TESTS, bad_selector, combine, saturate, signs, split_selector
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.registry import lowers

_NAMES = ("add", "sub", "avrg", "absdiff", "min", "max", "set")


def _indices(builder: Builder, selector: str, pattern: str, default: range) -> list[int]:
    """A selector's digits, from the lowest element up."""
    if selector and not re.fullmatch(pattern, selector):
        raise bad_selector(builder, selector)
    return [int(digit) for digit in selector[:0:-1]] or list(default)


@lowers(*(f"v{name}{count}" for name in _NAMES for count in (2, 4)))
def _packed(builder: Builder) -> None:
    name, count = builder.words[0][1:-1], int(builder.words[0][-1])
    builder.allow(("add",), TESTS if name == "set" else ("sat",))
    bits, (result_sign, a_sign, b_sign) = 32 // count, signs(builder)
    parts = [split_selector(builder, operand) for operand in builder.operands(4)]
    (result, mask), (_, a_selector), (_, b_selector), _ = parts
    *words, total = (builder.source(operand, "b32") for operand, _ in parts[1:])

    def element(sign: str, index: int) -> Register:
        return builder.compute(f"bfe.{sign}32", words[index // count], index % count * bits, bits)

    selection = "h[0-3]{2}" if count == 2 else "b[0-7]{4}"
    a_indices = _indices(builder, a_selector, selection, range(count))
    b_indices = _indices(builder, b_selector, selection, range(count, 2 * count))
    for index in _indices(builder, mask, "h1?0?" if count == 2 else "b3?2?1?0?", range(count)):
        value = combine(builder, name, element(a_sign, a_indices[index]), element(b_sign, b_indices[index]))
        if "sat" in builder.words:
            value = saturate(builder, value, result_sign, bits)
        if "add" in builder.words:
            total = builder.compute("add.s32", total, value)
        else:
            total = builder.compute("bfi.b32", value, total, index * bits, bits)
    builder.move(builder.result(result, "b32"), total)
