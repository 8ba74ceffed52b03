"""Orders the routines, saves registers around recursive calls, and sizes the stack."""

from __future__ import annotations

from fakecuda._ptx import limits
from fakecuda._ptx.analysis.graphs import strong_components
from fakecuda._ptx.analysis.liveness import Liveness
from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.ir import KERNEL_FRAME, AccessKind, BasicBlock, Kernel, Load, Op, Register, Routine, Space, Store
from fakecuda._ptx.syntax import Statement, round_up
from fakecuda._ptx.table import lane_op, move

_MARGIN = 1.25  # recursion that fits a GPU's stack must fit ours


def build_frames(kernel: Kernel) -> None:
    """Callees come first, so that lanes inside one finish before those that wait in its caller go on."""
    cycles = strong_components([kernel.main], Routine.callees)
    kernel.routines = [routine for cycle in cycles for routine in reversed(cycle)]
    depth: dict[Routine, int] = {}
    for cycle in cycles:
        for routine in cycle:
            recursive_calls = [block for block in routine.blocks if block.callee in cycle]
            saved_bytes = _save_around(kernel, routine, recursive_calls) if recursive_calls else 0
            start = KERNEL_FRAME if routine is kernel.main else 0
            routine.frame_size.value = round_up(start + routine.frame_bytes, kernel.stack_align.value) - start
            if recursive_calls:
                factor = _MARGIN * routine.frame_size.value / _least_frame_on_a_gpu(routine, saved_bytes)
                kernel.stack_factor = max(kernel.stack_factor, factor)
        below = [depth.get(callee, 0) for routine in cycle for callee in routine.callees()]
        deepest = max(below + [routine.outgoing_bytes for routine in cycle])
        depth.update(dict.fromkeys(cycle, deepest + sum(routine.frame_size.value for routine in cycle)))
    kernel.local_bytes = depth[kernel.main]
    if kernel.local_bytes > limits.FRAME_BYTES:
        raise PtxError(f"{kernel.main.function.name} uses more than {limits.FRAME_BYTES} bytes of local memory")


def _least_frame_on_a_gpu(routine: Routine, saved_bytes: int) -> int:
    """Its variables and its return address. ptxas may compute again some of what we save."""
    variables = sum(variable.size for variable in routine.local_offsets if variable.space == "local")
    return round_up(variables + 8 + saved_bytes // 2, 8)


def _save_around(kernel: Kernel, routine: Routine, calls: list[BasicBlock]) -> int:
    """A routine has one set of registers, which a deeper call would overwrite. Returns the most bytes of them saved."""
    most = 0
    liveness, start = Liveness(routine), round_up(routine.frame_bytes, 8)
    frame, top = routine.frame, routine.stack_top
    for block in calls:
        statement, after = block.end.statement, block.successors[0]
        saved = [register for register in liveness.expand(liveness.at_end[block]) if register not in (frame, top)]
        block.ops.append(_save(frame, top, -4, statement))
        restore = [move(top, kernel.callee_frame, statement), _restore(frame, top, -4, statement)]
        for index, register in enumerate(saved):
            word = Register(32) if register.bits == 1 else register
            offset = start + 8 * index
            restore.append(_restore(word, frame, offset, statement))
            if word is not register:
                one, zero = kernel.constant(32, 1), kernel.constant(32, 0)
                block.ops.append(lane_op("selp.b32", word, [one, zero, register], statement))
                restore.append(lane_op("setp.ne.b32", register, [word, zero], statement))
            block.ops.append(_save(word, frame, offset, statement))
        after.ops[:0] = restore
        routine.frame_bytes = max(routine.frame_bytes, start + 8 * len(saved) + 4)
        most = max(most, sum(register.bits // 8 for register in saved if register is not routine.call_number))
    return most


def _save(value: Register, base: Register, offset: int, statement: Statement | None) -> Op:
    return Store(AccessKind.STACK, Space.LOCAL, offset, value.bits // 8, sources=[base, value], statement=statement)


def _restore(value: Register, base: Register, offset: int, statement: Statement | None) -> Op:
    size = value.bits // 8
    return Load(AccessKind.STACK, Space.LOCAL, offset, size, results=[value], sources=[base], statement=statement)
