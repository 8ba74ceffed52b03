"""Before PTX 2.0 a floating-point `mad` needed no rounding mode. Programs still embed such PTX."""

from __future__ import annotations

from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.registry import lowers


@lowers("mad.f32", "mad.f64")
def _round_to_nearest(builder: Builder) -> None:
    ptx_type = builder.type()
    flushes = ptx_type == "f32" and builder.module.target < 20  # as the manual says that the driver compiles it
    result, *operands = builder.operands(4)
    sources = [builder.source(operand, ptx_type) for operand in operands]
    builder.compute(f"mad.rn{'.ftz' * flushes}.{ptx_type}", *sources, into=builder.result(result, ptx_type))
