"""Tensor maps that a kernel edits, and the fences after which tensor copies see that."""

from __future__ import annotations

from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.ir import AccessKind, AcquireTensorMap, Fence, FetchTensorMap, Order, Register, Space
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.hopper.tensor_copies import map_address
from fakecuda._ptx.lowering.memory.ordering import read_ordering
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.lowering.special_registers import lane_number
from fakecuda._ptx.lowering.synchronization.barriers import converge
from fakecuda._ptx.syntax import Operand
from fakecuda._ptx.tensor_maps import MAX_RANK, TensorMap

_FIELDS = {
    "global_address": TensorMap.address,
    "rank": TensorMap.last_axis,
    "elemtype": TensorMap.element,
    "interleave_layout": TensorMap.interleave,
    "swizzle_mode": TensorMap.swizzle,
    "fill_mode": TensorMap.fills_with_nan,
}
_COUNTS = {"box_dim": TensorMap.last_in_box, "global_dim": TensorMap.last_indices, "element_stride": TensorMap.skipped}
_BY_AXIS = {"global_stride": TensorMap.strides, **_COUNTS}


def _keep_as_it_is(builder: Builder, place: Operand) -> None:
    """A GPU may have cached the map before an edit, for an earlier block or kernel."""
    builder.emit(FetchTensorMap(), (), [map_address(builder, place)])


@lowers("tensormap.replace")
def _replace(builder: Builder) -> None:
    name = builder.choice(_FIELDS | _BY_AXIS)
    builder.allow(("replace", "tile", "global", "shared::cta", "b1024", name))
    place, *axes, operand = builder.operands(3 if name in _BY_AXIS else 2)
    field, axis = (_FIELDS | _BY_AXIS)[name], axes[0] if axes else 0
    if not isinstance(axis, int) or axis not in range(MAX_RANK):
        raise PtxError(f"the axis must be a constant below {MAX_RANK}")
    size = field.size // MAX_RANK if axes else field.size
    value = builder.source(operand, "b64" if size == 8 else "b32")
    if name in _COUNTS:
        value = builder.compute("sub.s32", value, 1)
    if builder.space() is not Space.SHARED:
        _keep_as_it_is(builder, place)
    space, (base, offset) = builder.address(place, builder.space())
    builder.store(AccessKind.DATA, [value], space, (base, offset + field.offset + axis * size), size)


@lowers("tensormap.cp_fenceproxy")
def _publish(builder: Builder) -> None:
    """Each lane of the warp copies a word."""
    target, source, _ = builder.operands(3)
    word, position = Register(32), builder.compute("shl.b32", lane_number(builder), 2)
    origin = builder.compute("add.s32", builder.whole_address(source, Space.SHARED), position)
    place = builder.compute("add.s64", builder.whole_address(target, Space.GLOBAL), builder.resize(position, 64))
    converge(builder)
    _keep_as_it_is(builder, target)
    builder.load(AccessKind.DATA, [word], Space.SHARED, (origin, 0), 4)
    builder.store(AccessKind.DATA, [word], Space.GLOBAL, (place, 0), 4)
    converge(builder)
    builder.emit(Fence(*read_ordering(builder, Order.RELEASE)))


@lowers("fence.proxy.tensormap::generic")
def _fence(builder: Builder) -> None:
    order, scope = read_ordering(builder, Order.RELEASE, Order.ACQUIRE)
    builder.emit(Fence(order, scope))
    if order is Order.ACQUIRE:
        builder.emit(AcquireTensorMap(), (), [map_address(builder, builder.operands(2)[0])])


@lowers("prefetch.tensormap")
def _prefetch(builder: Builder) -> None:
    _keep_as_it_is(builder, builder.operands(1)[0])
