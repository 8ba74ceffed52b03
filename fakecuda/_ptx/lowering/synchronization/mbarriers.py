"""mbarrier: a barrier in a word of shared memory, which atomics change and loads watch.

csrc/lanes/mbarrier.h has the word's layout. A change to it is a word of the same layout, with what each field gains.
"""

from __future__ import annotations

from fakecuda._ptx.ir import AccessKind, Atomic, AtomicOperation, Cause, Hasten, Load, Order, Register, Scope, Space
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.memory.address_spaces import require_own_block
from fakecuda._ptx.lowering.memory.ordering import ORDER_WORDS, fence_after, fence_before
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.syntax import Operand

SHARED_WORDS = ("shared", "shared::cta", "shared::cluster")
_OPTIONS = ("expect_tx", "noComplete", "parity")


def _begin(builder: Builder, *counts: int) -> tuple[Operand, ...]:
    builder.allow(builder.words[1:2], _OPTIONS, SHARED_WORDS, ORDER_WORDS)
    return builder.operands(*counts)


def _scope(builder: Builder) -> Scope:
    """CUTLASS releases another block's buffers with the default scope, and a GPU orders that."""
    is_wide = "cluster" in builder.words or "shared::cluster" in builder.words
    return Scope.CLUSTER if is_wide and builder.kernel.maps_shared else Scope.CTA


def _own_address(builder: Builder, place: Operand) -> tuple[Space, tuple[Register, int]]:
    space, (base, offset) = builder.address(place, builder.space())
    if space is Space.GENERIC:  # an access to the shared space has this rule anyway
        require_own_block(builder, base, Cause.REMOTE_MBARRIER)
    return space, (base, offset)


def _change(
    builder: Builder,
    place: Operand,
    *,
    arrivals: Register | int = 0,
    drops: Register | int = 0,
    transactions: Register | int = 0,
) -> Register:
    """Count arrivals, threads that leave for good, and bytes to wait for. Returns the word as it was."""
    (space, (base, offset)), scope = builder.accessed_address(place), _scope(builder)
    gains, old = builder.compute("mbarrier.gains.b64", arrivals, drops, transactions), Register(64)
    order = Order.RELAXED if "relaxed" in builder.words else Order.RELEASE
    fence_before(builder, order, scope)
    operation, entry = AtomicOperation.MBARRIER, builder.entry("mbarrier.apply.b64")
    atomic = Atomic(AccessKind.MBARRIER, space, offset, 8, order, scope, operation=operation, entry=entry, alignment=8)
    builder.emit(atomic, [old], [base, gains])
    with builder.when(builder.compute("mbarrier.overruns.b64", old, gains)):
        builder.fail(Cause.SURPLUS_ARRIVAL)
    return old


@lowers("mbarrier.init")
def _initialize(builder: Builder) -> None:
    place, count = _begin(builder, 2)
    word = builder.compute("mbarrier.fresh.b64", builder.source(count, "u32"))
    builder.store(AccessKind.MBARRIER, [word], *_own_address(builder, place), 8)


@lowers("mbarrier.inval")
def _invalidate(builder: Builder) -> None:
    """The word is left as it is, as on a GPU."""
    _begin(builder, 1)


@lowers("mbarrier.arrive", "mbarrier.arrive_drop")
def _arrive(builder: Builder) -> None:
    state, place, *rest = _begin(builder, 2, 3)
    amount = builder.source(rest[0] if rest else 1, "u32")
    arrivals, transactions = (builder.constant(1), amount) if "expect_tx" in builder.words else (amount, 0)
    drops = arrivals if "arrive_drop" in builder.words else 0
    old = _change(builder, place, arrivals=arrivals, drops=drops, transactions=transactions)
    builder.move(builder.result(state, "b64"), old)


@lowers("mbarrier.expect_tx")
def _expect(builder: Builder) -> None:
    place, size = _begin(builder, 2)
    _change(builder, place, transactions=builder.source(size, "u32"))


@lowers("mbarrier.complete_tx")
def _complete(builder: Builder) -> None:
    place, size = _begin(builder, 2)
    _change(builder, place, transactions=builder.compute("neg.s32", builder.source(size, "u32")))


@lowers("mbarrier.test_wait", "mbarrier.try_wait")
def _test(builder: Builder) -> None:
    """try_wait may give up at any time, so it gives up at once; the loop around it lets the other threads run."""
    target, place, awaited = _begin(builder, 3, 4)[:3]
    if "parity" in builder.words:
        state = builder.compute("shl.b64", builder.resize(builder.source(awaited, "u32"), 64), 63)
    else:
        state = builder.source(awaited, "b64")
    word, order = Register(64), Order.RELAXED if "relaxed" in builder.words else Order.ACQUIRE
    space, (base, offset) = _own_address(builder, place)
    builder.emit(Hasten(), (), [builder.whole_address(place, Space.SHARED), state])
    builder.emit(Load(AccessKind.MBARRIER, space, offset, 8, order, Scope.CTA), [word], [base])
    fence_after(builder, order, Scope.CTA)
    builder.compute("setp.lt.s64", builder.compute("xor.b64", word, state), 0, into=builder.result(target, "pred"))


@lowers("mbarrier.pending_count")
def _pending_count(builder: Builder) -> None:
    target, state = _begin(builder, 2)
    builder.compute("mbarrier.pending.b64", builder.source(state, "b64"), into=builder.result(target, "u32"))
