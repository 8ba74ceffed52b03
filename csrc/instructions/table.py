"""The table of instructions whose result in a lane depends only on that lane's operands.

Each module beside this one defines a family. The build turns the table into lane loops for every CPU level, into the
decoder's entries and into the page of supported instructions.
"""

from __future__ import annotations

from dataclasses import dataclass

# The C type in which an expression sees an operand of each PTX type. Formats that C lacks arrive as their bits.
C_TYPES = {
    "pred": "bool",
    "f32": "float",
    "f64": "double",
    **{f"s{bits}": f"int{bits}_t" for bits in (8, 16, 32, 64)},
    **{f"{kind}{bits}": f"uint{bits}_t" for kind in "ub" for bits in (8, 16, 32, 64)},
    **dict.fromkeys(("f16", "bf16", "e4m3x2", "e5m2x2"), "uint16_t"),
    **dict.fromkeys(("f16x2", "bf16x2", "tf32", "s16x2", "u16x2"), "uint32_t"),
}


@dataclass(frozen=True)
class Instruction:
    name: str
    result: str
    sources: tuple[str, ...]
    expression: str
    simd: bool
    rounding: str | None
    is_step: bool
    usually: tuple[str, str] | None
    whole_warp: str | None


TABLE: list[Instruction] = []


def define(
    name: str,
    signature: str,
    expression: str,
    *,
    simd: bool = True,
    rounding: str | None = None,
    is_step: bool = False,
    usually: tuple[str, str] | None = None,
    whole_warp: str | None = None,
) -> None:
    """Add an instruction, as in `define("min.s32", "s32 <- s32 s32", "a < b ? a : b")`.

    name: as PTX spells it. The decoder accepts the modifiers in any order, and the types in this one.
    signature: the result's type and those of at most four sources, which the C expression calls a, b, c and d.
        It may call the functions in csrc/lanes/. It also runs in inactive lanes, on junk, so it must never trap.
    simd: False builds one scalar function and no lane loops, for what is rare or cannot be vectorised.
    rounding: "rz", "rm" or "rp" evaluates the expression with the host's arithmetic in that mode.
    is_step: it is no instruction of PTX, but a step that the decoder uses for one.
    usually: a condition, and a cheaper expression for warps in which it holds in every lane.
    whole_warp: a function of csrc/simd/warp_forms.h for 32 lanes at once, where the compiler vectorises poorly.
    """
    result, _, sources = signature.partition(" <- ")
    TABLE.append(
        Instruction(name, result, tuple(sources.split()), expression, simd, rounding, is_step, usually, whole_warp)
    )
