"""The barriers of a block and of a cluster, and the waits between dependent launches."""

from __future__ import annotations

from fakecuda._ptx.ir import (
    Arrive,
    AwaitGrid,
    Barrier,
    ClusterArrive,
    ClusterWait,
    Fence,
    LaunchDependents,
    Order,
    Register,
    Scope,
    SyncWarp,
)
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.syntax import Operand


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
        builder.emit(Barrier(is_bar=builder.words[0] == "bar"), (), _number_and_count(builder, builder.operands(1, 2)))
    elif mode == "arrive":
        converge(builder)
        builder.emit(Arrive(), (), _number_and_count(builder, builder.operands(2)))
    else:
        _reduce(builder)


def _reduce(builder: Builder) -> None:
    operands, operation = builder.operands(3, 4), builder.choice(("popc", "and", "or"))
    vote, count = builder.source(operands[-1], "pred"), Register(32)
    if operation == "and":
        vote = builder.compute("not.pred", vote)
    builder.emit(
        Barrier(is_bar=builder.words[0] == "bar"), [count], [*_number_and_count(builder, operands[1:-1]), vote]
    )
    if operation == "popc":
        builder.move(builder.result(operands[0], "u32"), count)
    else:
        test = "setp.eq.u32" if operation == "and" else "setp.ne.u32"
        builder.compute(test, count, 0, into=builder.result(operands[0], "pred"))


@lowers("barrier.cluster")
def _cluster_barrier(builder: Builder) -> None:
    builder.allow(("cluster", "arrive", "wait", "release", "relaxed", "acquire", "aligned"))
    if builder.choice(("arrive", "wait")) == "wait":
        builder.emit(ClusterWait())
        builder.emit(Fence(Order.ACQUIRE, Scope.CLUSTER))
    elif "relaxed" in builder.words:
        builder.emit(ClusterArrive(releases=False))
    else:
        builder.emit(Fence(Order.RELEASE, Scope.CLUSTER))
        builder.emit(ClusterArrive(releases=True))


@lowers("griddepcontrol")
def _control_dependents(builder: Builder) -> None:
    builder.emit(AwaitGrid() if builder.choice(("wait", "launch_dependents")) == "wait" else LaunchDependents())


@lowers("bar.warp.sync")
def _synchronize_warp(builder: Builder) -> None:
    builder.emit(SyncWarp(), (), [builder.source(builder.operands(1)[0], "b32")])


def converge(builder: Builder) -> None:
    """Wait for the whole warp, as an `.aligned` instruction does."""
    builder.emit(SyncWarp(), (), [builder.constant(-1)])
