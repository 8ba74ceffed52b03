"""What the scalar and the packed video instructions share. They are spelt out in ordinary integer instructions."""

from __future__ import annotations

from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.ir import Register
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.syntax import Negated, Operand

TESTS = ("eq", "ne", "lt", "le", "gt", "ge")


def signs(builder: Builder) -> list[str]:
    """Either "s" or "u" for the result, a and b. The result of vset counts as a's."""
    types = builder.types()
    if len(types) != (2 if builder.words[0].startswith("vset") else 3) or not set(types) <= {"s32", "u32"}:
        raise builder.unsupported()
    return [ptx_type[0] for ptx_type in (types[0], *types[-2:])]


def split_selector(builder: Builder, operand: Operand) -> tuple[Operand, str]:
    if isinstance(operand, Negated) and builder.words[0] != "vmad":
        raise PtxError(f"{builder.words[0]} cannot negate an operand")
    name = operand.name if isinstance(operand, Negated) else operand
    if not isinstance(name, str):
        return name, ""
    register, _, selector = name.rpartition(".")
    return (register, selector) if register and selector[0] in "bh" and selector[1:].isdigit() else (name, "")


def bad_selector(builder: Builder, selector: str) -> PtxError:
    return PtxError(f"{builder.words[0]} has no selector .{selector}")


def combine(builder: Builder, name: str, a: Register, b: Register) -> Register:
    """The main operation, on signed values in registers wide enough for its result."""
    signed = f"s{a.bits}"
    match name:
        case "absdiff":
            return builder.compute(f"sad.{signed}", a, b, 0)
        case "avrg":  # rounds away from zero
            total = builder.compute(f"add.{signed}", a, b)
            is_negative = builder.compute(f"shr.{signed}", total, a.bits - 1)
            biased = builder.compute(f"sub.{signed}", total, builder.compute(f"not.b{a.bits}", is_negative))
            return builder.compute(f"shr.{signed}", biased, 1)
        case "set":
            return builder.compute(
                f"selp.{signed}", 1, 0, builder.compute(f"setp.{builder.choice(TESTS)}.{signed}", a, b)
            )
    return builder.compute(f"{name}.{signed}", a, b)


def largest(sign: str, bits: int) -> int:
    return (1 << bits - (sign == "s")) - 1


def saturate(builder: Builder, value: Register, sign: str, bits: int) -> Register:
    high = largest(sign, bits)
    raised = builder.compute(f"max.s{value.bits}", value, ~high if sign == "s" else 0)
    return builder.compute(f"min.s{value.bits}", raised, high)
