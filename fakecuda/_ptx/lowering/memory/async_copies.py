"""cp.async and its groups.

A copy reads its source at once, but writes shared memory only when it must: at the wait for its group, or when the
same instruction runs again. So a kernel that forgets to wait gets stale data, as it would on a GPU.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from weakref import WeakKeyDictionary

from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.ir import AccessKind, Register, Space
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.memory.loads_and_stores import cache_hints
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.lowering.synchronization import mbarriers
from fakecuda._ptx.parsing.body import parse_body
from fakecuda._ptx.syntax import Function, Negated, Operand, Statement
from fakecuda._ptx.table import move

_COPIES = ("cp.async.ca", "cp.async.cg")
_IDLE = 0x7FFF_FFFF  # a group that is never waited for


class _Pending(NamedTuple):
    """The last copy that one instruction made."""

    statement: Statement
    group: Register
    address: Register
    words: list[Register]


class _Queue:
    """A thread's pending copies, in registers."""

    def __init__(self, builder: Builder) -> None:
        self.groups = Register(32)  # how many were committed
        self.copies = [
            _Pending(item, Register(32), Register(32), [Register(32) for _ in range(_size(item) // 4)])
            for item in parse_body(builder.routine.function).items
            if isinstance(item, Statement) and item.opcode.startswith(_COPIES)
        ]
        self.unlowered = iter(self.copies)
        start = [(self.groups, 0)]
        for copy in self.copies:
            start += [(copy.group, _IDLE), *((register, 0) for register in (copy.address, *copy.words))]
        builder.routine.blocks[0].ops[:0] = [move(register, builder.constant(value), None) for register, value in start]


_queues: WeakKeyDictionary[Builder, _Queue | None] = WeakKeyDictionary()


def _queue(builder: Builder) -> _Queue | None:
    """None if a called function may copy or wait: it cannot see the kernel's registers, so copies end at once."""
    if builder not in _queues:
        functions = [symbol for unit in builder.module.units for symbol in unit.symbols.values()]
        is_shared = any(
            isinstance(function, Function) and not function.is_kernel and "cp.async" in (function.body or "")
            for function in functions
        )
        _queues[builder] = None if is_shared else _Queue(builder)
    return _queues[builder]


def _size(statement: Statement) -> int:
    size = statement.operands[2] if len(statement.operands) > 2 else None
    if not isinstance(size, int) or size not in ((16,) if "cg" in statement.opcode.split(".") else (4, 8, 16)):
        raise PtxError("cp.async copies 4, 8 or 16 bytes, and with .cg only 16", statement.site)
    return size


@contextmanager
def _as_part_of(builder: Builder, statement: Statement) -> Iterator[None]:
    builder.origin = statement
    yield
    builder.origin = builder.statement


def _finish(builder: Builder, copy: _Pending, before: Register | int = _IDLE) -> None:
    """Write the copy if it is in an earlier group than `before`."""
    with builder.when(builder.compute("setp.lt.s32", copy.group, before)):
        with _as_part_of(builder, copy.statement):
            builder.store(AccessKind.ASYNC_COPY, copy.words, Space.SHARED, (copy.address, 0), 4)
        builder.move(copy.group, builder.constant(_IDLE))


def _read(builder: Builder, words: list[Register], source: Operand, limit: Operand | None) -> None:
    """`limit` is how many bytes to read, or a predicate that says none. The rest are zero."""
    space, (base, offset) = builder.address(source, Space.GLOBAL)
    if limit is None or limit == 4 * len(words):
        builder.load(AccessKind.ASYNC_COPY, words, space, (base, offset), 4)
        return
    for word in words:
        builder.move(word, builder.constant(0))
    variable = builder.register_variable(limit)
    if isinstance(limit, Negated) or (variable and variable.type == "pred"):
        with builder.when(builder.source(limit, "pred"), holds=False):
            builder.load(AccessKind.ASYNC_COPY, words, space, (base, offset), 4)
        return
    size = builder.source(limit, "u32")
    with builder.when(builder.compute("setp.ge.u32", size, 4 * len(words))):
        builder.load(AccessKind.ASYNC_COPY, words, space, (base, offset), 4)
    # Byte by byte, since the source may end where its allocation does.
    with builder.when(builder.compute("setp.lt.u32", builder.compute("sub.s32", size, 1), 4 * len(words) - 1)):
        for index in range(4 * len(words) - 1):
            with builder.when(builder.compute("setp.gt.u32", size, index)):
                byte, word = Register(32), words[index // 4]
                builder.load(AccessKind.ASYNC_COPY, [byte], space, (base, offset + index), 1)
                builder.compute("bfi.b32", byte, word, index % 4 * 8, 8, into=word)


@lowers(*_COPIES)
def _copy(builder: Builder) -> None:
    builder.allow(("async", "ca", "cg", "shared", "shared::cta", "global"), cache_hints(builder))
    has_policy = "L2::cache_hint" in builder.words
    target, source, _, *limit = builder.operands(3 + has_policy, 4 + has_policy)
    _, (base, offset) = builder.address(target, Space.SHARED)
    queue = _queue(builder)
    copy = next(queue.unlowered) if queue else None
    words = copy.words if copy else [Register(32) for _ in range(_size(builder.statement) // 4)]
    if copy:
        _finish(builder, copy)
    _read(builder, words, source, limit[0] if len(limit) > has_policy else None)
    if queue and copy:
        builder.compute("add.s32", base, offset, into=copy.address)
        builder.move(copy.group, queue.groups)
    else:
        builder.store(AccessKind.ASYNC_COPY, words, Space.SHARED, (base, offset), 4)


@lowers("cp.async.commit_group")
def _commit(builder: Builder) -> None:
    if queue := _queue(builder):
        builder.compute("add.s32", queue.groups, 1, into=queue.groups)


@lowers("cp.async.wait_group")
def _wait_for_groups(builder: Builder) -> None:
    unfinished = builder.source(builder.operands(1)[0], "u32")
    if queue := _queue(builder):
        before = builder.compute("sub.s32", queue.groups, unfinished)
        for copy in queue.copies:
            _finish(builder, copy, before)


@lowers("cp.async.wait_all")
def _wait_for_all(builder: Builder) -> None:
    queue = _queue(builder)
    for copy in queue.copies if queue else ():
        _finish(builder, copy)


@lowers("cp.async.mbarrier.arrive")
def _arrive_when_copied(builder: Builder) -> None:
    """Without .noinc the barrier is first told to wait for this arrival too, so its count stays the same."""
    builder.allow(("async", "mbarrier", "arrive", "noinc"), mbarriers.SHARED_WORDS)
    _wait_for_all(builder)
    mbarriers.change(builder, builder.operands(1)[0], builder.space(), arrivals=int("noinc" in builder.words))
