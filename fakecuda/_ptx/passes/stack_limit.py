"""Makes each thread count the stack that it would use on a GPU, where recursion or alloca can overflow it."""

from __future__ import annotations

from fakecuda._ptx.analysis.graphs import strong_components
from fakecuda._ptx.ir import CheckStack, GrowStack, Kernel, Op, Register, Routine
from fakecuda._ptx.syntax import Statement
from fakecuda._ptx.table import lane_op, move


def count_stack(kernel: Kernel) -> None:
    """A function whose frame on a GPU is unknown counts for nothing, and only our own stack bounds it."""
    cycles = strong_components([kernel.main], Routine.callees)
    is_recursive = any(callee in cycle for cycle in cycles for callee in cycle[0].callees())
    if not is_recursive and not any(isinstance(op, GrowStack) for op in kernel.ops()):
        return
    certain: dict[Routine, int] = {}
    for cycle in cycles:
        below = max((certain.get(callee, 0) for routine in cycle for callee in routine.callees()), default=0)
        certain |= dict.fromkeys(cycle, below + sum(routine.gpu_frame_bytes for routine in cycle))
    of_caller = Register(32)
    of_caller.is_linkage = True
    zero = kernel.constant(32, 0)

    def grow(used: Register, before: Register, more: Register, statement: Statement | None) -> list[Op]:
        return [
            lane_op("add.s32", used, [before, more], statement),
            # A stackrestore gives back our padding too.
            lane_op("max.s32", used, [used, zero], statement),
            CheckStack(certain[kernel.main], sources=[used], statement=statement),
        ]

    for routine in certain:
        used = Register(32)
        for block in routine.blocks:
            ops: list[Op] = []
            for op in block.ops:
                ops += grow(used, used, op.sources[0], op.statement) if isinstance(op, GrowStack) else [op]
            block.ops = [*ops, move(of_caller, used, block.end.statement)] if block.callee else ops
        entry, frame = routine.blocks[0], kernel.constant(32, routine.gpu_frame_bytes)
        statement = next((op.statement for op in entry.all_ops() if op.statement), None)
        entry.ops[:0] = grow(used, zero if routine is kernel.main else of_caller, frame, statement)
