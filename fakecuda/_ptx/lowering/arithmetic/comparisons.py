"""setp, set and lop3 in the forms that are more than one entry of the lane table."""

from __future__ import annotations

from fakecuda._ptx.ir import Register
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.syntax import TYPE_BITS, Operand, Pair

_JOINS = ("and", "or", "xor")
_ONE = {"f32": 0x3F80_0000, "f16": 0x3C00, "bf16": 0x3F80}


def _compare(builder: Builder, with_complement: bool = False) -> list[Register]:
    """The outcome for each packed half, or for the whole and then perhaps its complement, joined with the predicate."""
    join, ptx_type = builder.choice(_JOINS, ""), builder.type()
    operands = builder.operands(4 if join else 3)
    test = [word for word in builder.words[1:] if word != join and word not in TYPE_BITS]
    opcode = ".".join(["setp", *test, ptx_type.removesuffix("x2")])
    sources = [builder.source(operand, ptx_type) for operand in operands[1:3]]
    outcomes = [builder.compute(opcode, *sources)]
    if ptx_type.endswith("x2"):
        outcomes.append(builder.compute(opcode, *(builder.compute("shr.u32", source, 16) for source in sources)))
    elif with_complement:
        outcomes.append(builder.compute("not.pred", outcomes[0]))
    if not join:
        return outcomes
    other = builder.source(operands[3], "pred")
    return [builder.compute(f"{join}.pred", outcome, other) for outcome in outcomes]


def _both(operand: Operand) -> tuple[Operand, Operand]:
    return operand if isinstance(operand, Pair) else (operand, "_")


@lowers("setp")
def _set_predicates(builder: Builder) -> None:
    outcomes = _compare(builder, with_complement=True)
    for result, outcome in zip(_both(builder.statement.operands[0]), outcomes, strict=True):
        builder.move(builder.result(result, "pred"), outcome)


@lowers("set")
def _set(builder: Builder) -> None:
    outcomes, result_type = _compare(builder), builder.types()[0]
    true = _ONE.get(result_type.removesuffix("x2"), -1)
    values = [builder.compute("selp.b32", true, 0, outcome) for outcome in outcomes]
    value = builder.compute("pack.b32", *values) if len(values) == 2 else values[0]
    builder.move(builder.result(builder.statement.operands[0], result_type), value)


@lowers("lop3")
def _look_up_and_test(builder: Builder) -> None:
    builder.allow(("and", "or"))
    results, *sources, other = builder.operands(6)
    value = builder.compute("lop3.b32", *(builder.source(source, "b32") for source in sources))
    is_set = builder.compute("setp.ne.b32", value, 0)
    word, predicate = _both(results)
    join = builder.choice(("and", "or"))
    builder.compute(f"{join}.pred", is_set, builder.source(other, "pred"), into=builder.result(predicate, "pred"))
    builder.move(builder.result(word, "b32"), value)
