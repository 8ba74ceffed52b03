"""Branches, and the ways in which a thread ends."""

from __future__ import annotations

from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.ir import BasicBlock, Cause, Exit, Jump, Switch
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.syntax import Label


@lowers("bra")
def _branch(builder: Builder) -> None:
    builder.end_block(Jump, (), [builder.label(builder.operands(1)[0])])
    builder.start_block(BasicBlock())


@lowers("brx.idx")
def _indexed_branch(builder: Builder) -> None:
    index, name = builder.operands(2)
    table = builder.find(name) if isinstance(name, str) else None
    if not isinstance(table, Label) or not table.targets:
        raise PtxError(f"{name} is not a list of branch targets")
    builder.end_block(Switch, [builder.source(index, "u32")], [builder.label(target) for target in table.targets])
    builder.start_block(BasicBlock())


@lowers("exit")
def _exit(builder: Builder) -> None:
    builder.end_block(Exit)
    builder.start_block(BasicBlock())


@lowers("trap", "brkpt")
def _trap(builder: Builder) -> None:
    builder.fail(Cause.TRAP)
    _exit(builder)


@lowers("nanosleep")
def _sleep(builder: Builder) -> None:
    """The sleep may last no time at all, and a loop that polls yields without it."""
