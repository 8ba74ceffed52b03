"""Marks the loops that may be waiting for another thread, so that their lanes can yield."""

from __future__ import annotations

from collections import defaultdict

from fakecuda._ptx.ir import Fence, Kernel, Load, Loop, Op, Register, Routine, Store


def mark_polling_loops(kernel: Kernel) -> None:
    observers = _observing_routines(kernel)
    for routine in kernel.routines:
        for loop in routine.loops:
            if _may_poll(loop, observers):
                loop.blocks[-1].polls = True


def _observing_routines(kernel: Kernel) -> set[Routine]:
    observers = {routine for routine in kernel.routines if any(op.observes for op in routine.ops())}
    callers: defaultdict[Routine, set[Routine]] = defaultdict(set)
    for routine in kernel.routines:
        for callee in routine.callees():
            callers[callee].add(routine)
    pending = list(observers)
    while pending:
        pending += (new := callers[pending.pop()] - observers)
        observers |= new
    return observers


def _may_poll(loop: Loop, observers: set[Routine]) -> bool:
    """Whether a branch of the loop itself, and not just of one inside it, depends on what other threads do."""
    ops = [op for block in loop.blocks for op in block.ops]
    pending = [op for op in ops if op.observes]
    # After a fence even a plain load is repeated, and people wait with one.
    has_fence = any(isinstance(op, Fence) for op in ops)
    through_memory = any(block.callee in observers for block in loop.blocks) or has_fence
    if not pending and not through_memory:
        return False
    loads: list[Op] = [op for op in ops if isinstance(op, Load)]
    readers: defaultdict[Register, list[Op]] = defaultdict(list)
    for op in ops:
        for source in op.sources:
            readers[source].append(op)
    observed: set[Register] = set()
    while pending or (through_memory and loads):
        if through_memory:
            pending, loads = pending + loads, []
        op = pending.pop()
        through_memory |= isinstance(op, Store)
        for result in op.results:
            if result not in observed:
                observed.add(result)
                pending += readers[result]
    inside, depth = set(loop.blocks), loop.blocks[0].loop_depth
    return any(
        observed.intersection(block.end.sources)
        and (block.loop_depth == depth or not inside.issuperset(block.successors))
        for block in loop.blocks
    )
