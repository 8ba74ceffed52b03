"""The asynchronous operations that count their bytes: cp.async.bulk, cp.reduce.async.bulk, st.async and red.async.

Each ends at once, as ordinary loads, stores and atomics of the thread that starts it.
"""

from __future__ import annotations

from fakecuda._ptx.ir import (
    AccessKind,
    Atomic,
    AtomicOperation,
    BasicBlock,
    Cause,
    Jump,
    Order,
    Register,
    Scope,
    Space,
)
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.memory.loads_and_stores import cache_hints
from fakecuda._ptx.lowering.memory.ordering import ORDER_WORDS, read_ordering
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.lowering.synchronization import mbarriers
from fakecuda._ptx.syntax import TYPE_BITS

_PIECE = 16
_ON_BARRIER = "mbarrier::complete_tx::bytes"
_REDUCTIONS = ("add", "min", "max", "and", "or", "xor", "inc", "dec")
_SPACES = {"global": Space.GLOBAL, **dict.fromkeys(mbarriers.SHARED_WORDS, Space.SHARED)}


def _reduce(
    builder: Builder, kind: AccessKind, space: Space, address: tuple[Register, int], value: Register, alignment: int
) -> None:
    name, ptx_type, (base, offset) = builder.choice(_REDUCTIONS), builder.type(), address
    operation, size = AtomicOperation(name), TYPE_BITS[ptx_type] // 8
    if name in ("inc", "dec"):
        name = f"atom.{name}"
    elif (name, ptx_type) == ("add", "f32"):
        name = "add.ftz"
    entry, (order, scope) = builder.entry(f"{name}.{ptx_type}"), read_ordering(builder, Order.RELAXED, Order.RELEASE)
    atomic = Atomic(kind, space, offset, size, order, scope, operation=operation, entry=entry, alignment=alignment)
    builder.emit(atomic, (), [base, value])


@lowers("cp.async.bulk", "cp.reduce.async.bulk")
def _copy_in_bulk(builder: Builder) -> None:
    reduces, on_barrier = "reduce" in builder.words, _ON_BARRIER in builder.words
    options = ("reduce", "async", "bulk", "bulk_group", _ON_BARRIER, "multicast::cluster", "noftz")
    builder.allow(options, _SPACES, _REDUCTIONS * reduces, cache_hints(builder))
    spaces = [_SPACES[word] for word in builder.words if word in _SPACES]
    element = TYPE_BITS[builder.type()] // 8 if reduces else 8
    if len(spaces) != 2 or element not in (2, 4, 8):
        raise builder.unsupported()
    operands = builder.operands(*range(3 + on_barrier, 7))
    (to_space, to), (from_space, source) = map(builder.address, operands[:2], spaces)
    size, done = builder.source(operands[2], "u32"), Register(32)
    with builder.when(builder.compute("setp.ne.u32", builder.compute("and.b32", size, _PIECE - 1), 0)):
        builder.fail(Cause.BULK_SIZE)

    def reached(address: tuple[Register, int]) -> Register:
        return builder.compute(f"add.s{address[0].bits}", address[0], builder.resize(done, address[0].bits))

    builder.move(done, builder.constant(0))
    builder.continue_in(head := BasicBlock())
    with builder.when(builder.compute("setp.lt.u32", done, size)):
        values = [Register(max(8 * element, 32)) for _ in range(_PIECE // element)]
        builder.load(AccessKind.BULK_COPY, values, from_space, (reached(source), source[1]), element)
        target = reached(to)
        for index, value in enumerate(values if reduces else ()):
            place = target, to[1] + index * element
            _reduce(builder, AccessKind.BULK_COPY, to_space, place, value, element if index else _PIECE)
        if not reduces:
            builder.store(AccessKind.BULK_COPY, values, to_space, (target, to[1]), element)
        builder.compute("add.s32", done, _PIECE, into=done)
        builder.end_block(Jump, (), [head])
        builder.start_block(BasicBlock())
    if on_barrier:
        mbarriers.complete(builder, operands[3], Space.SHARED, size, Scope.CLUSTER)


@lowers("cp.async.bulk.commit_group", "cp.async.bulk.wait_group", "cp.async.bulk.prefetch")
def _nothing_is_pending(builder: Builder) -> None:
    pass


@lowers("st.async", "red.async")
def _write_and_signal(builder: Builder) -> None:
    builder.allow(("async", _ON_BARRIER, "v2", "v4"), mbarriers.SHARED_WORDS, ORDER_WORDS, _REDUCTIONS)
    place, source, barrier = builder.operands(3)
    ptx_type, count = builder.type(), int(builder.choice(("v2", "v4"), "v1")[1])
    size = TYPE_BITS[ptx_type] // 8
    if size not in (4, 8) or size * count > _PIECE:
        raise builder.unsupported()
    if builder.kernel.main.function.cluster_blocks is None:  # a GPU has these only in kernels that declare a cluster
        builder.fail(Cause.NO_CLUSTER)
    values = [builder.source(element, ptx_type) for element in builder.elements(source, count)]
    space, address = builder.address(place, builder.space())
    if builder.words[0] == "st":
        builder.store(AccessKind.ASYNC_STORE, values, space, address, size)
    else:
        _reduce(builder, AccessKind.ASYNC_STORE, space, address, values[0], size)
    mbarriers.complete(builder, barrier, builder.space(), builder.constant(size * count), Scope.CLUSTER)
