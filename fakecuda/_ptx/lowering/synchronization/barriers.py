"""A block's barriers."""

from __future__ import annotations

from fakecuda._ptx.ir import Effect, Register
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.syntax import Operand

_CLUSTER_BARRIER = 16  # after the sixteen that have numbers


def _number_and_count(builder: Builder, operands: tuple[Operand, ...]) -> list[Register]:
    """A count of zero waits for every thread that has not exited."""
    number = builder.source(operands[0], "u32")
    number = (
        builder.constant(operands[0] & 15) if isinstance(operands[0], int) else builder.compute("and.b32", number, 15)
    )
    return [number, builder.source(operands[1] if len(operands) > 1 else 0, "u32")]


@lowers("bar", "barrier")
def _barrier(builder: Builder) -> None:
    builder.allow(("cta", "aligned", "sync", "arrive", "red", "popc", "and", "or"))
    mode = builder.choice(("sync", "arrive", "red"))
    if mode == "sync":
        builder.emit("barrier", (), _number_and_count(builder, builder.operands(1, 2)), effect=Effect.WAITS)
    elif mode == "arrive":
        converge(builder)
        builder.emit("arrive", (), _number_and_count(builder, builder.operands(2)))
    else:
        _reduce(builder)


def _reduce(builder: Builder) -> None:
    operands, operation = builder.operands(3, 4), builder.choice(("popc", "and", "or"))
    vote, count = builder.source(operands[-1], "pred"), Register(32)
    if operation == "and":
        vote = builder.compute("not.pred", vote)
    builder.emit("barrier", [count], [*_number_and_count(builder, operands[1:-1]), vote], effect=Effect.WAITS)
    if operation == "popc":
        builder.move(builder.result(operands[0], "u32"), count)
    else:
        test = "setp.eq.u32" if operation == "and" else "setp.ne.u32"
        builder.compute(test, count, 0, into=builder.result(operands[0], "pred"))


@lowers("barrier.cluster")
def _cluster_barrier(builder: Builder) -> None:
    if builder.choice(("arrive", "wait")) == "wait":
        builder.emit("barrier", (), [builder.constant(_CLUSTER_BARRIER), builder.constant(0)], effect=Effect.WAITS)


@lowers("bar.warp.sync")
def _synchronize_warp(builder: Builder) -> None:
    builder.emit("sync_warp", (), [builder.source(builder.operands(1)[0], "b32")], effect=Effect.WAITS)


def converge(builder: Builder) -> None:
    """Wait for the whole warp, as an `.aligned` instruction does."""
    builder.emit("sync_warp", (), [builder.constant(-1)], effect=Effect.WAITS)
