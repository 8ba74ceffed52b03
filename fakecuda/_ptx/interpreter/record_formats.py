"""The handler of each operation, and the place of each of its fields among the arguments of its record."""

from __future__ import annotations

from typing import NamedTuple

from fakecuda._ptx import ir


class Format(NamedTuple):
    handler: str
    arguments: tuple[int, ...] = ()
    entry: ir.Entry | None = None


_WITHOUT_FIELDS: dict[type[ir.Op], str] = {
    ir.Barrier: "barrier",
    ir.WarpgroupBarrier: "barrier",
    ir.Arrive: "arrive",
    ir.ClusterArrive: "cluster.arrive",
    ir.ClusterWait: "cluster.wait",
    ir.LaunchDependents: "dependents.launch",
    ir.AwaitGrid: "dependents.await_grid",
    ir.Hasten: "asynchrony.hasten",
    ir.FetchTensorMap: "hopper.tensor_copies.fetch_map",
    ir.AcquireTensorMap: "hopper.tensor_copies.acquire_map",
    ir.ActiveMask: "activemask",
    ir.SyncWarp: "sync_warp",
    ir.Ballot: "ballot",
    ir.Match: "match",
    ir.Printf: "printing.printf",
    ir.FailAssertion: "printing.assert",
    ir.Malloc: "allocation.malloc",
    ir.Free: "allocation.free",
    ir.RowsToTiles: "matrices.rows_to_tiles",
    ir.TilesToRows: "matrices.tiles_to_rows",
    ir.TransposeTiles: "matrices.transpose",
    ir.StoreTexel: "surfaces.store_texel",
}
_DENSE = -1


def format_of(op: ir.Op) -> Format:
    """For any operation but a terminator, which may take several records or none."""
    match op:
        case ir.Compute():
            return Format("lanes", (), op.entry)
        case ir.Load():
            handler = "spaced_load" if op.stride else "load"
            return Format(handler, (op.space, op.offset, op.size, op.stride or op.is_signed, op.aliased, op.scale))
        case ir.Store():
            return Format("store", (op.space, op.offset, op.size, 0, 0, op.scale))
        case ir.Hook():
            own_fields: tuple[str, ...] = op.__match_args__
            return Format(op.handler, tuple([getattr(op, name) for name in own_fields]), op.entry)
        case ir.Atomic():
            return _atomic(op)
        case ir.Fence():
            # A block runs on one host thread, so only wider scopes need the processor's full barrier.
            return Format("fence", (op.order is ir.Order.SC and op.scope > ir.Scope.CTA,))
        case ir.ProxyFence():
            return Format("fence", (False,))
        case ir.AsyncCopy():
            return Format("asynchrony.copy", (op.size, op.target_offset, op.source_offset))
        case ir.BulkCopy():
            return Format("asynchrony.bulk_copy", (op.element, op.to_space, op.from_space, op.is_multicast), op.entry)
        case ir.AsyncStore():
            return Format("asynchrony.store", (op.element,), op.entry)
        case ir.ArriveWhenCopied():
            return Format("asynchrony.arrive_when_copied", (op.is_extra,))
        case ir.CommitGroup():
            return Format("asynchrony.commit", (op.completion,))
        case ir.WaitForGroups():
            return Format("asynchrony.wait", (op.completion, op.unfinished, op.only_reads))
        case ir.Shuffle():
            return Format("shuffle", (op.mode,))
        case ir.Reduce():
            return Format("reduce", (), op.entry)
        case ir.Fail():
            fault, _ = op.cause.value
            return Format("fault", (fault, list(ir.Cause).index(op.cause)))
        case ir.ReadClock():
            return Format("clock", (op.since_epoch,))
        case ir.CheckStack():
            return Format("stack.check", (op.static_bytes,))
        case ir.MatrixProduct():
            return _matrix_product(op)
        case ir.WarpgroupProduct():
            return _warpgroup_product(op)
        case ir.AwaitProducts():
            return Format("hopper.warpgroups.wait", (op.unfinished, op.commits))
        case ir.DisturbProduct():
            return Format("hopper.warpgroups.disturb", (op.number,))
        case ir.ResizeRegisters():
            return Format("hopper.warpgroups.resize_registers", (op.gain, op.is_increase))
        case ir.TensorCopy():
            return Format("hopper.tensor_copies.copy", (op.action, op.rank, op.is_im2col, op.is_multicast))
        case ir.QuadPairProduct():
            return Format("matrices.multiply_quad_pairs", (op.a_by_columns, op.b_by_columns, op.c_is_f32, op.d_is_f32))
        case ir.FetchTexture():
            return Format("textures.fetch", (op.axes, op.is_cube, op.method, op.channel))
        case ir.QueryTexture():
            return Format("textures.query", (op.asks, op.is_surface))
        case ir.LocateTexel():
            return Format("surfaces.locate", (op.size, op.boundary, op.axes, op.is_layered))
        case ir.MoveUnaligned():
            return Format("surfaces.move_unaligned", (op.size,))
    return Format(_WITHOUT_FIELDS[type(op)])


def _atomic(op: ir.Atomic) -> Format:
    if op.entry is None:
        return Format("atomic_128", (op.space, op.offset, op.size))
    is_sum = op.kind is ir.AccessKind.DATA and op.operation is ir.AtomicOperation.ADD and op.entry.result[0] in "su"
    return Format("atomic", (op.space, op.offset, op.size, is_sum, op.alignment, op.scale), op.entry)


def _matrix_product(op: ir.MatrixProduct) -> Format:
    mode: int
    if op.accumulator is ir.MatrixElement.F64:
        handler, mode = "matrices.multiply_doubles", op.rounding
    elif op.accumulator is ir.MatrixElement.S32:
        handler, mode = "matrices.multiply_integers", op.integer_sum
    else:
        handler, mode = "matrices.multiply_floats", op.accumulator
    selector = _DENSE if op.selector is None else op.selector
    return Format(handler, (op.a_type, op.b_type, op.a_registers, op.b_registers, mode, selector))


def _warpgroup_product(op: ir.WarpgroupProduct) -> Format:
    options = op.negates | op.saturates << 1 | op.transposes_a << 2 | op.transposes_b << 3
    selector = _DENSE if op.selector is None else op.selector
    return Format("hopper.warpgroups.multiply", (op.a_type, op.b_type, op.accumulator, selector, options, op.number))


def slot_value(register: ir.Register) -> int:
    if isinstance(register, ir.Parameter):
        return register.offset | register.size << 16 | register.is_signed << 24
    return register.value
