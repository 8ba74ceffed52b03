"""The asynchronous operations that count their bytes: cp.async.bulk, cp.reduce.async.bulk, st.async and red.async."""

from __future__ import annotations

from fakecuda._ptx.ir import AsyncStore, BulkCopy, Cause, Entry, Register, Space
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.memory.address_spaces import in_block_of, require_own_block
from fakecuda._ptx.lowering.memory.loads_and_stores import cache_hints
from fakecuda._ptx.lowering.memory.ordering import ORDER_WORDS
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.lowering.synchronization import mbarriers
from fakecuda._ptx.syntax import TYPE_BITS, Operand

_WIDEST_STORE = _PIECE = 16
_ON_BARRIER, _MULTICAST = "mbarrier::complete_tx::bytes", "multicast::cluster"
_REDUCTIONS = ("add", "min", "max", "and", "or", "xor", "inc", "dec")
_SPACES = {"global": Space.GLOBAL, **dict.fromkeys(mbarriers.SHARED_WORDS, Space.SHARED)}


def _reduction(builder: Builder) -> Entry:
    name, ptx_type = builder.choice(_REDUCTIONS), builder.type()
    if name in ("inc", "dec"):
        name = f"atom.{name}"
    elif (name, ptx_type) == ("add", "f32"):
        name = "add.ftz"
    return builder.entry(f"{name}.{ptx_type}")


def barrier_for(builder: Builder, operand: Operand, target: Register) -> Register:
    """A GPU counts the bytes in the target's block, whichever block the operand names."""
    return in_block_of(builder, builder.whole_address(operand, Space.SHARED), target)


@lowers("cp.async.bulk", "cp.reduce.async.bulk")
def _copy_in_bulk(builder: Builder) -> None:
    reduces, on_barrier, is_multicast = (word in builder.words for word in ("reduce", _ON_BARRIER, _MULTICAST))
    options = ("reduce", "async", "bulk", "bulk_group", _ON_BARRIER, _MULTICAST, "noftz")
    builder.allow(options, _SPACES, _REDUCTIONS * reduces, cache_hints(builder))
    spaces = [_SPACES[word] for word in builder.words if word in _SPACES]
    element = TYPE_BITS[builder.type()] // 8 if reduces else 8
    if len(spaces) != 2 or element not in (2, 4, 8) or on_barrier != (spaces[0] is Space.SHARED):
        raise builder.unsupported()
    if is_multicast and not on_barrier:
        raise builder.unsupported()
    operands = builder.operands(3 + on_barrier + is_multicast + ("L2::cache_hint" in builder.words))
    target, source = map(builder.whole_address, operands[:2], spaces)
    if spaces[1] is Space.SHARED:
        require_own_block(builder, source, Cause.REMOTE_SOURCE)
    sources = [
        target,
        source,
        builder.source(operands[2], "u32"),
        barrier_for(builder, operands[3], target) if on_barrier else builder.constant(0),
        builder.source(operands[4] if is_multicast else 0, "b16"),
    ]
    entry = _reduction(builder) if reduces else None
    builder.emit(BulkCopy(spaces[0], spaces[1], is_multicast, element, entry), (), sources)


@lowers("cp.async.bulk.prefetch")
def _prefetch(builder: Builder) -> None:
    """There is no cache. A GPU minds only the alignment, and takes any size and any address."""
    address = builder.resize(builder.whole_address(builder.operands(2, 3)[0], Space.GLOBAL), 32)
    with builder.when(builder.compute("setp.ne.s32", builder.compute("and.b32", address, _PIECE - 1), 0)):
        builder.fail(Cause.MISALIGNED_PREFETCH)


@lowers("st.async", "red.async")
def _write_and_signal(builder: Builder) -> None:
    builder.allow(("async", _ON_BARRIER, "v2", "v4"), mbarriers.SHARED_WORDS, ORDER_WORDS, _REDUCTIONS)
    place, source, barrier = builder.operands(3)
    ptx_type, count = builder.type(), int(builder.choice(("v2", "v4"), "v1")[1])
    size = TYPE_BITS[ptx_type] // 8
    if size not in (4, 8) or size * count > _WIDEST_STORE:
        raise builder.unsupported()
    target = builder.whole_address(place, Space.SHARED)
    addresses = [target, barrier_for(builder, barrier, target)]
    values = [builder.source(element, ptx_type) for element in builder.elements(source, count)]
    builder.emit(AsyncStore(size, _reduction(builder) if builder.words[0] == "red" else None), (), addresses + values)
