"""Approximate division is a multiplication by a reciprocal, and ptxas may fuse that with an addition."""

from __future__ import annotations

from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.registry import lowers


@lowers("div")
def _divide_approximately(builder: Builder) -> None:
    builder.allow(("approx", "full", "ftz"))
    if builder.types() != ["f32"]:
        raise builder.unsupported()
    result, *operands = builder.operands(3)
    dividend, divisor = (builder.source(operand, "f32") for operand in operands)
    suffix = ".ftz.f32" if "ftz" in builder.words else ".f32"
    scale = f"scale.{builder.choice(('approx', 'full'))}{suffix}"
    if scale != "scale.approx.ftz.f32":
        dividend, divisor = builder.compute(scale, dividend, divisor), builder.compute(scale, divisor, divisor)
    reciprocal = builder.compute("rcp.approx.ftz.f32", divisor)
    builder.compute(f"mul{suffix}", dividend, reciprocal, into=builder.result(result, "f32"))
