"""Removes the moves and the unused results that the compiler leaves for ptxas."""

from __future__ import annotations

from collections import Counter

from fakecuda._ptx.analysis.uses import count_reads, count_writes
from fakecuda._ptx.ir import Atomic, BasicBlock, Compute, Op, Register, Routine, is_move


def remove_copies(routine: Routine) -> None:
    _forward_stable_values(routine)
    for block in routine.blocks:
        _forward_within(block)
    remove_unused(routine)
    reads, writes = count_reads(routine), count_writes(routine)
    for block in routine.blocks:
        _write_in_place(block, reads, writes)


def _forward_stable_values(routine: Routine) -> None:
    """A copy that is written once, of a value that never changes, is that value."""
    writes = count_writes(routine)
    stable: set[Register] = set()
    original: dict[Register, Register] = {}
    for block in routine.blocks:
        for op in block.ops:
            for result in op.results:
                if writes[result] > 1 or result.is_linkage:
                    continue
                source = original.get(op.sources[0], op.sources[0]) if is_move(op) else None
                if source and (source.preset is not None or source in stable):
                    original[result] = source
                elif not block.loop_depth:
                    stable.add(result)
    for op in routine.ops():
        op.sources = [original.get(source, source) for source in op.sources]


def _forward_within(block: BasicBlock) -> None:
    original: dict[Register, tuple[Register, int]] = {}
    version: Counter[Register] = Counter()
    for op in block.all_ops():
        for index, source in enumerate(op.sources):
            if source in original and version[original[source][0]] == original[source][1]:
                op.sources[index] = original[source][0]
        for result in op.results:
            version[result] += 1
            original.pop(result, None)
        if is_move(op) and op.results[0] is not op.sources[0] and not op.sources[0].is_linkage:
            original[op.results[0]] = op.sources[0], version[op.sources[0]]


def remove_unused(routine: Routine) -> None:
    reads = count_reads(routine)
    for block in reversed(routine.blocks):
        kept = []
        for op in reversed(block.ops):
            for result in op.results:
                if reads[result] or result.is_linkage:
                    break
            else:
                if op.is_pure:
                    reads.subtract(op.sources)
                    continue
                if isinstance(op, Atomic) and not op.is_128_bit:
                    op.results = []
            kept.append(op)
        block.ops = kept[::-1]


def _write_in_place(block: BasicBlock, reads: Counter[Register], writes: Counter[Register]) -> None:
    """`t = op; x = t` becomes `x = op` when nothing between them touches x and only this block reads t."""
    producer: dict[Register, int] = {}
    readers: dict[Register, list[Op]] = {}
    touched: dict[Register, int] = {}
    kept: list[Op] = []
    for op in block.ops:
        if is_move(op):
            (target,), (source,) = op.results, op.sources
            position = producer.get(source, -1)
            is_private = position >= 0 and writes[source] == 1 and reads[source] == len(readers[source]) + 1
            if is_private and touched.get(target, -1) < position + isinstance(kept[position], Compute):
                kept[position].results = [target if result is source else result for result in kept[position].results]
                for reader in readers[source]:
                    reader.sources = [target if register is source else register for register in reader.sources]
                touched[target] = len(kept)
                producer.pop(target, None)
                continue
        for source in op.sources:
            readers.setdefault(source, []).append(op)
        for result in op.results:
            if not result.is_linkage:
                producer[result], readers[result] = len(kept), []
        touched.update(dict.fromkeys(op.sources + op.results, len(kept)))
        kept.append(op)
    block.ops = kept
