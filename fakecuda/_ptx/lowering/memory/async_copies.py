"""cp.async, and the groups of asynchronous operations."""

from __future__ import annotations

from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.ir import ArriveWhenCopied, AsyncCopy, CommitGroup, Completion, Register, Space, WaitForGroups
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.memory.loads_and_stores import cache_hints
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.lowering.synchronization import mbarriers
from fakecuda._ptx.syntax import Negated, Operand


def _bytes_to_read(builder: Builder, size: int, limit: Operand) -> Register:
    """`limit` is their number, or a predicate that says none."""
    variable = builder.register_variable(limit)
    if isinstance(limit, Negated) or (variable and variable.type == "pred"):
        return builder.compute("selp.b32", 0, size, builder.source(limit, "pred"))
    return builder.source(limit, "u32")


@lowers("cp.async.ca", "cp.async.cg")
def _copy(builder: Builder) -> None:
    builder.allow(("async", "ca", "cg", "shared", "shared::cta", "global"), cache_hints(builder))
    has_policy = "L2::cache_hint" in builder.words
    target, source, size, *rest = builder.operands(3 + has_policy, 4 + has_policy)
    if not isinstance(size, int) or size not in ((16,) if "cg" in builder.words else (4, 8, 16)):
        raise PtxError("cp.async copies 4, 8 or 16 bytes, and with .cg only 16")
    to_space, (to, to_offset) = builder.address(target, Space.SHARED)
    from_space, (start, offset) = builder.address(source, Space.GLOBAL)
    if (to_space, from_space) != (Space.SHARED, Space.GLOBAL):
        raise PtxError("cp.async copies from global to shared memory")
    count = _bytes_to_read(builder, size, rest[0] if len(rest) > has_policy else size)
    builder.emit(AsyncCopy(size, to_offset, offset), (), [to, start, count])


def _completion(builder: Builder) -> Completion:
    return Completion.BULK_GROUP if "bulk" in builder.words else Completion.COPY_GROUP


@lowers("cp.async.commit_group", "cp.async.bulk.commit_group")
def _commit(builder: Builder) -> None:
    builder.emit(CommitGroup(_completion(builder)))


def unfinished_groups(builder: Builder) -> int:
    """The operand of a wait_group."""
    (count,) = builder.operands(1)
    if not isinstance(count, int) or not 0 <= count < 1 << 32:
        raise PtxError(f"{builder.statement.opcode} takes a number of groups")
    return count


@lowers("cp.async.wait_group", "cp.async.bulk.wait_group")
def _wait_for_groups(builder: Builder) -> None:
    only_reads = "bulk" in builder.words and "read" in builder.words
    builder.emit(WaitForGroups(_completion(builder), unfinished_groups(builder), only_reads))


@lowers("cp.async.wait_all")
def _wait_for_all(builder: Builder) -> None:
    builder.emit(CommitGroup(Completion.COPY_GROUP))
    builder.emit(WaitForGroups(Completion.COPY_GROUP, 0))


@lowers("cp.async.mbarrier.arrive")
def _arrive_when_copied(builder: Builder) -> None:
    builder.allow(("async", "mbarrier", "arrive", "noinc"), mbarriers.SHARED_WORDS)
    barrier = builder.whole_address(builder.operands(1)[0], Space.SHARED)
    builder.emit(ArriveWhenCopied(is_extra="noinc" not in builder.words), (), [barrier])
