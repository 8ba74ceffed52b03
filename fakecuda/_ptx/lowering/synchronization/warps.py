"""Shuffles, votes and the other exchanges within a warp. The first source of each is the mask of its members."""

from __future__ import annotations

from fakecuda._ptx.ir import ActiveMask, Ballot, Match, Reduce, Register, Shuffle, ShuffleMode, WarpCollective
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.lowering.special_registers import lane_number
from fakecuda._ptx.syntax import Operand, Pair

_SHUFFLES = ("idx", "up", "down", "bfly")


def _exchange(builder: Builder, collective: WarpCollective, sources: list[Register]) -> Register:
    result = Register(32)
    builder.emit(collective, [result], sources)
    return result


def _active_mask(builder: Builder) -> Register:
    mask = Register(32)
    builder.emit(ActiveMask(), [mask])
    return mask


def _members_and_operands(builder: Builder, count: int) -> tuple[Register, tuple[Operand, ...]]:
    """Without .sync, as before compute capability 7.0, the members are whichever lanes are active."""
    if "sync" not in builder.words:
        return _active_mask(builder), builder.operands(count)
    operands = builder.operands(count + 1)
    return builder.source(operands[-1], "b32"), operands[:-1]


def _both(operand: Operand) -> Pair:
    return operand if isinstance(operand, Pair) else Pair(operand, "_")


@lowers("activemask")
def _lower_active_mask(builder: Builder) -> None:
    builder.move(builder.result(builder.operands(1)[0], "b32"), _active_mask(builder))


@lowers("shfl")
def _shuffle(builder: Builder) -> None:
    members, (target, *operands) = _members_and_operands(builder, 4)
    value, lane, clamp = (builder.source(operand, "b32") for operand in operands)
    mode = builder.choice(_SHUFFLES)
    result, in_range = _both(target)
    shuffled = _exchange(builder, Shuffle(ShuffleMode[mode.upper()]), [members, value, lane, clamp])
    if in_range != "_":
        answer = builder.result(in_range, "pred")
        builder.compute(f"shfl.range.{mode}.b32", lane_number(builder), lane, clamp, into=answer)
    builder.move(builder.result(result, "b32"), shuffled)


@lowers("vote")
def _vote(builder: Builder) -> None:
    members, (target, operand) = _members_and_operands(builder, 2)
    mode, vote = builder.choice(("ballot", "any", "all", "uni")), builder.source(operand, "pred")
    if mode == "ballot":
        builder.move(builder.result(target, "b32"), _exchange(builder, Ballot(), [members, vote]))
        return
    polled = {"any": [vote], "all": [builder.compute("not.pred", vote)]}
    ballots = [_exchange(builder, Ballot(), [members, one]) for one in polled.get(mode, polled["any"] + polled["all"])]
    fewest = builder.compute("min.u32", ballots[0], ballots[-1])
    builder.compute("setp.ne.b32" if mode == "any" else "setp.eq.b32", fewest, 0, into=builder.result(target, "pred"))


@lowers("match")
def _match(builder: Builder) -> None:
    members, (target, operand) = _members_and_operands(builder, 2)
    value = builder.source(operand, builder.type())
    peers = _exchange(builder, Match(), [members, builder.resize(value, 32)])
    if value.bits == 64:
        high = builder.resize(builder.compute("shr.u64", value, 32), 32)
        peers = builder.compute("and.b32", peers, _exchange(builder, Match(), [members, high]))
    result, all_equal = _both(target)
    if builder.choice(("any", "all")) == "all":
        present = _exchange(builder, Ballot(), [members, builder.constant(1, 1)])
        answer = builder.compute("setp.eq.b32", peers, present, into=builder.result(all_equal, "pred"))
        peers = builder.compute("selp.b32", peers, 0, answer)
    builder.move(builder.result(result, "b32"), peers)


@lowers("redux")
def _reduce(builder: Builder) -> None:
    operations = ("add", "min", "max", "and", "or", "xor")
    builder.allow(operations, ["sync"])
    members, (target, operand) = _members_and_operands(builder, 2)
    if builder.type() not in ("u32", "s32", "b32"):
        raise builder.unsupported()
    combine = builder.entry(f"{builder.choice(operations)}.{builder.type()}")
    total = _exchange(builder, Reduce(combine), [members, builder.source(operand, "b32")])
    builder.move(builder.result(target, "b32"), total)


@lowers("elect")
def _elect(builder: Builder) -> None:
    members, (target,) = _members_and_operands(builder, 1)
    present = _exchange(builder, Ballot(), [members, builder.constant(1, 1)])
    leader = builder.compute("clz.b32", builder.compute("brev.b32", present))
    result, is_leader = _both(target)
    builder.compute("setp.eq.u32", leader, lane_number(builder), into=builder.result(is_leader, "pred"))
    builder.move(builder.result(result, "b32"), leader)
