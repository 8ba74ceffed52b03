"""Extended-precision arithmetic. A subtraction adds the complement, so its flag is set where nothing is borrowed."""

from __future__ import annotations

from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.registry import lowers


@lowers("add.cc", "sub.cc", "mad.lo.cc", "mad.hi.cc", "mad.cc", "addc", "subc", "madc")
def _add_with_carry(builder: Builder) -> None:
    name, ptx_type = builder.words[0].removesuffix("c"), builder.type()
    builder.allow(("cc", "lo", "hi") if name == "mad" else ("cc",))
    if ptx_type not in ("s32", "u32", "s64", "u64"):
        raise builder.unsupported()
    result, *operands = builder.operands(4 if name == "mad" else 3)
    a, *_, b = sources = [builder.source(operand, ptx_type) for operand in operands]
    if name == "mad":
        a = builder.compute(f"mul.{builder.choice(('lo', 'hi'))}.{ptx_type}", *sources[:2])
    elif name == "sub":
        b = builder.compute(f"not.b{b.bits}", b)
    carry = builder.routine.carry if builder.words[0].endswith("c") else int(name == "sub")
    total = builder.compute(f"sum.u{a.bits}", a, b, carry)
    if "cc" in builder.words:
        builder.compute(f"carry.u{a.bits}", a, b, total, into=builder.routine.carry)
    builder.move(builder.result(result, ptx_type), total)
