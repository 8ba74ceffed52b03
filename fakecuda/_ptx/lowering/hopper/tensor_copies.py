"""cp.async.bulk.tensor, with its reductions and its prefetch."""

from __future__ import annotations

from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.ir import Cause, Register, Space, TensorAction, TensorCopy
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.memory.address_spaces import require_own_block
from fakecuda._ptx.lowering.memory.bulk_copies import barrier_for
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.syntax import Address, Operand
from fakecuda._ptx.tensor_maps import MAX_RANK, Element

_RANKS = ("1d", "2d", "3d", "4d", "5d")
_ON_BARRIER, _MULTICAST, _HINT = "mbarrier::complete_tx::bytes", "multicast::cluster", "L2::cache_hint"
_WORDS = (
    *("reduce", "async", "bulk", "prefetch", "tensor", "L2", "global", "shared::cta", "shared::cluster", "bulk_group"),
    *("tile", "im2col", "im2col_no_offs", _ON_BARRIER, _MULTICAST, _HINT, *_RANKS),
)
_ORDERED = {
    element: element.name.lower() for element in Element if element.name in ["U32", "S32", "U64", "S64", "F16", "BF16"]
}
_BITWISE = {Element.U32: "b32", Element.S32: "b32", Element.U64: "b64"}
_SUMS = {
    **dict.fromkeys((Element.U32, Element.S32), "add.s32"),
    **dict.fromkeys((Element.F32, Element.TF32), "add.f32"),
    **dict.fromkeys((Element.F32_FTZ, Element.TF32_FTZ), "add.ftz.f32"),
    **{Element.U64: "add.s64", Element.F16: "add.f16", Element.BF16: "add.bf16", Element.F64: "atom.add.global.f64"},
}
# The data type is the map's, so each reduction has an entry of the lane table for each type that it can take.
_REDUCTIONS = {
    "add": _SUMS,
    **{name: {element: f"{name}.{kind}" for element, kind in _ORDERED.items()} for name in ("min", "max")},
    **{name: {element: f"{name}.{kind}" for element, kind in _BITWISE.items()} for name in ("and", "or", "xor")},
    **{name: {Element.U32: f"atom.{name}.u32"} for name in ("inc", "dec")},
}


def map_address(builder: Builder, operand: Operand) -> Register:
    """A map that is named may be a kernel's parameter, or a global or constant variable."""
    space, _ = builder.address(operand, Space.GENERIC)
    return builder.whole_address(operand, Space.GENERIC if space is Space.GENERIC else Space.GLOBAL)


def _action(builder: Builder) -> TensorAction:
    if _ON_BARRIER in builder.words:
        return TensorAction.LOAD
    return TensorAction[builder.choice(("reduce", "prefetch"), "store").upper()]


def _im2col_offsets(builder: Builder, operand: Operand, count: int) -> list[Register]:
    """They share 16 bits. Of three, one that does not fit runs over into the next."""
    offsets, bits = [builder.source(offset, "u16") for offset in builder.elements(operand, count)], 16 // count
    if count == 3:
        packed = builder.compute("mad.lo.s32", offsets[2], 1 << bits, offsets[1])
        packed = builder.compute("mad.lo.s32", packed, 1 << bits, offsets[0])
        offsets = [builder.compute("shr.u32", packed, bits * axis) for axis in range(count)]
    return [builder.compute("and.b32", offset, (1 << bits) - 1) for offset in offsets]


def _reduction_entries(builder: Builder) -> list[Register]:
    names = _REDUCTIONS[builder.choice(_REDUCTIONS)]
    return [builder.constant(builder.entry(names[each]).number + 1 if each in names else 0) for each in Element]


@lowers("cp.async.bulk.tensor", "cp.async.bulk.prefetch.tensor", "cp.reduce.async.bulk.tensor")
def _copy_tensor(builder: Builder) -> None:
    action, rank, zero = _action(builder), _RANKS.index(builder.choice(_RANKS)) + 1, builder.constant(0)
    builder.allow(_WORDS, _REDUCTIONS if action is TensorAction.REDUCE else ())
    has_offsets, is_multicast = "im2col" in builder.words, _MULTICAST in builder.words
    is_im2col = has_offsets or "im2col_no_offs" in builder.words
    if (is_im2col and rank < 3) or (is_multicast and action is not TensorAction.LOAD):
        raise builder.unsupported()
    count = {TensorAction.LOAD: 3, TensorAction.PREFETCH: 1}.get(action, 2) + has_offsets + is_multicast
    operands = list(builder.operands(count, count + (_HINT in builder.words)))
    tensor = operands.pop(1 if action is TensorAction.LOAD else 0)
    if not isinstance(tensor, Address) or len(tensor.rest) != 1:
        raise PtxError("expected a tensor map and its coordinates in brackets")
    start = [builder.source(index, "s32") for index in builder.elements(tensor.rest[0], rank)]
    place = zero if action is TensorAction.PREFETCH else builder.whole_address(operands.pop(0), Space.SHARED)
    if action in (TensorAction.STORE, TensorAction.REDUCE):
        require_own_block(builder, place, Cause.REMOTE_SOURCE)
    barrier = barrier_for(builder, operands.pop(0), place) if action is TensorAction.LOAD else zero
    offsets = _im2col_offsets(builder, operands.pop(0), rank - 2) if has_offsets else []
    blocks = builder.source(operands.pop(0), "b16") if is_multicast else zero
    sources = [map_address(builder, tensor), place, barrier, blocks]
    sources += start + [zero] * (MAX_RANK - rank) + offsets + [zero] * (3 - len(offsets))
    sources += _reduction_entries(builder) if action is TensorAction.REDUCE else []
    builder.emit(TensorCopy(action=action, rank=rank, is_im2col=is_im2col, is_multicast=is_multicast), (), sources)
