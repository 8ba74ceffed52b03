"""Checks the intermediate form after each pass. Handlers trust their operands, so a mistake here would be silent there.

FAKECUDA_VERIFY_IR=1 turns it on, as the tests do.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import cache
from typing import get_type_hints

from fakecuda._ptx import ir
from fakecuda._ptx.interpreter.listing import MOST_ARGUMENTS, Listing
from fakecuda._ptx.ir import Kernel, Op, Order, Routine, Scope, Space
from fakecuda._ptx.syntax import TYPE_BITS

_LETTERS = {1: "p", 32: "r", 64: "l"}
_SUCCESSORS = {ir.Jump: 1, ir.Branch: 2, ir.Call: 1, ir.Return: 0, ir.Exit: 0}
_ORDERS = {
    ir.Load: (Order.WEAK, Order.VOLATILE, Order.RELAXED, Order.ACQUIRE),
    ir.Store: (Order.WEAK, Order.VOLATILE, Order.RELAXED, Order.RELEASE),
    ir.Atomic: (Order.RELAXED, Order.ACQUIRE, Order.RELEASE, Order.ACQ_REL),
    ir.Fence: (Order.ACQUIRE, Order.RELEASE, Order.ACQ_REL, Order.SC),
}
# The fields that only a pass of the interpreter may set.
_SET_BY = {"scale": "fold-indices", "stride": "merge-loads", "aliased": "alias-loads"}
_WIDEST_ACCESS = 16

Problems = Iterator[tuple[str, object]]  # what is wrong, and with which operation or record


class InvalidIr(AssertionError):
    """A bug in the decoder, and never in its input."""


class Verifier:
    """For one decoding, since what a pass establishes must hold after all later ones."""

    def __init__(self) -> None:
        self._done: set[str] = set()

    def check(self, step: str, kernel: Kernel) -> None:
        self._done.add(step)
        for routine in kernel.routines:
            for problem, where in self._problems(kernel, routine):
                raise InvalidIr(f"after {step}, in {routine.function.name}: {problem}: {where}")

    def check_listing(self, listing: Listing) -> None:
        for problem, where in _records(listing):
            raise InvalidIr(f"after encode: {problem}: {where}")

    def _problems(self, kernel: Kernel, routine: Routine) -> Problems:
        yield from _structure(kernel, routine)
        ops = routine.ops()
        yield from _operations(ops, self._done)
        yield from _definitions(routine, ops)
        for step, invariant in _INVARIANTS.items():
            if step in self._done:
                yield from invariant(kernel, routine)


def _structure(kernel: Kernel, routine: Routine) -> Problems:
    blocks = set(routine.blocks)
    if not blocks or len(blocks) != len(routine.blocks):
        yield "no block, or one that is listed twice", len(routine.blocks)
    for block in routine.blocks:
        end, count = block.end, len(block.successors)
        if not isinstance(end, ir.Terminator):
            yield "a block does not end in a terminator", end
        if count != _SUCCESSORS.get(type(end), count or 1):
            yield f"a terminator has {count} successors", end
        if not blocks.issuperset(block.successors):
            yield "a successor is not in the routine", end
        if isinstance(end, ir.Call) != (block.callee is not None):
            yield "a call must have a callee, and nothing else may", end
        if block.callee and not (block.callee in kernel.routines and block.successors[0] in block.callee.return_blocks):
            yield "a callee is not in the kernel, or cannot return here", end
        if isinstance(end, ir.Return) and routine is kernel.main:
            yield "a kernel returns", end
        for op in block.ops:
            if isinstance(op, ir.Terminator):
                yield "a terminator is inside a block", op


def _operations(ops: list[Op], done: set[str]) -> Problems:
    if len(set(ops)) != len(ops):
        yield "an operation is listed twice", next(op for op in ops if ops.count(op) > 1)
    for op in ops:
        widths = [register.bits for register in op.results], [register.bits for register in op.sources]
        if isinstance(op, ir.Compute):
            if widths != _entry_widths(op.entry):
                yield f"the operands are not those of {op.entry.name}", op
            continue
        if not _fits(op.signature, *map(tuple, widths)):
            yield f"the operands do not fit {op.signature!r}", op
        kind: type = type(op)
        for name, wanted in _field_types(kind):
            if not isinstance(getattr(op, name), wanted):
                yield f"{name} has the wrong type", op
            if name in _SET_BY and getattr(op, name) and _SET_BY[name] not in done:
                yield f"{name} is set before {_SET_BY[name]}", op
        if isinstance(op, (ir.Access, ir.Fence)):
            if op.order not in _ORDERS[kind] or (op.order is Order.WEAK) != (op.scope is Scope.THREAD):
                yield "the order or the scope is impossible", op
            if isinstance(op, ir.Access):
                yield from _access(op)
        elif isinstance(op, ir.BarrierOp) and ir.is_number(op.number) and op.number.value >= ir.NAMED_BARRIERS:
            yield "there is no such barrier", op
        elif (
            isinstance(op, ir.MatrixProduct)
            and len(op.sources) != op.a_registers + op.b_registers + len(op.results) + 1
        ):
            yield "the fragments do not add up to the sources", op


@cache
def _entry_widths(entry: ir.Entry) -> tuple[list[int], list[int]]:
    result, *sources = (1 if each == "pred" else max(TYPE_BITS[each], 32) for each in (entry.result, *entry.sources))
    return [result], sources


@cache
def _fits(signature: str, results: tuple[int, ...], sources: tuple[int, ...]) -> bool:
    spelt = "=".join("".join(_LETTERS.get(bits, "?") for bits in widths) for widths in (results, sources))
    return bool(re.fullmatch(signature, spelt))


@cache
def _field_types(kind: type) -> list[tuple[str, type]]:
    common, hints = {field.name for field in fields(Op)}, get_type_hints(kind)
    return [(field.name, hints[field.name]) for field in fields(kind) if field.name not in common]


def _access(op: ir.Access) -> Problems:
    is_128_bit = isinstance(op, ir.Atomic) and op.is_128_bit
    if op.size not in (1, 2, 4, 8) and not is_128_bit:
        yield "no element has that size", op
    if any(register.bits != (64 if op.size >= 8 else 32) for register in op.results + op.values):
        yield "a register is not as wide as its element", op
    if op.address.bits != (32 if op.space in (Space.SHARED, Space.LOCAL) else 64):
        yield "the address has the wrong width for its space", op
    if op.index and (op.index is op.address or op.index.bits != 32):
        yield "a scale has no 32-bit index", op
    if op.width > _WIDEST_ACCESS and not (isinstance(op, ir.Load) and op.stride):
        yield f"it moves more than {_WIDEST_ACCESS} bytes", op
    if isinstance(op, ir.Load):
        if op.values or op.aliased >> len(op.results) or op.stride < 0 or op.stride % op.size:
            yield "a load has a value, or its stride or its aliased results are out of range", op
    elif isinstance(op, ir.Atomic):
        operands = (2 if op.operation is ir.AtomicOperation.CAS else 1) * (2 if is_128_bit else 1)
        if len(op.values) != operands or (op.entry is None) != is_128_bit or op.alignment < op.size:
            yield "the operands, the entry or the alignment do not suit the atomic", op
    elif not op.values:
        yield "a store has no value", op


def _definitions(routine: Routine, ops: list[Op]) -> Problems:
    """A register of the PTX may well be read and never written, and so may its carry flag."""
    written = {result for op in ops for result in op.results}
    if presets := [register for register in written if register.preset is not None]:
        yield "a preset register is written", next(op for op in ops if presets[0] in op.results)
    for register in {source for op in ops for source in op.sources} - written:
        if register.preset is None and not (register.name or register.is_linkage or register is routine.carry):
            yield f"{register} is read and never written", next(op for op in ops if register in op.sources)


def _is_laid_out(_: Kernel, routine: Routine) -> Problems:
    position = {block: index for index, block in enumerate(routine.blocks)}
    back_edges = {(loop.blocks[-1], loop.blocks[0]) for loop in routine.loops}
    reached = {routine.blocks[0], *(successor for block in routine.blocks for successor in block.successors)}
    for block in routine.blocks:
        if block not in reached:
            yield "nothing leads to a block", block.end
        for successor in block.successors:
            if position[successor] <= position[block] and (block, successor) not in back_edges:
                yield "a block that does not close a loop jumps back", block.end
        if block.polls and not any((block, successor) in back_edges for successor in block.successors):
            yield "a block that does not close a loop polls", block.end
    for loop in routine.loops:
        start = position.get(loop.blocks[0], 0)
        if routine.blocks[start : start + len(loop.blocks)] != loop.blocks:
            yield "a loop is not contiguous", loop.blocks[0].end


def _has_no_stack_growth(_: Kernel, routine: Routine) -> Problems:
    yield from (("the stack grows uncounted", op) for op in routine.ops() if isinstance(op, ir.GrowStack))


def _has_a_frame(kernel: Kernel, routine: Routine) -> Problems:
    if not routine.frame_bytes <= routine.frame_size.value <= kernel.local_bytes:
        yield "the frame does not hold its variables, or is not on the stack", routine.frame_size.value
    if kernel.routines[-1] is not kernel.main:
        yield "a callee comes after the kernel", kernel.routines[-1].function.name


def _waits_are_isolated(_: Kernel, routine: Routine) -> Problems:
    for block in routine.blocks:
        if len(block.ops) > 1 or not isinstance(block.end, ir.Jump):
            yield from (("an operation that waits shares its block", op) for op in block.ops if op.waits)


_INVARIANTS: dict[str, Callable[[Kernel, Routine], Problems]] = {
    "layout": _is_laid_out,
    "stack-limit": _has_no_stack_growth,
    "frames": _has_a_frame,
    "isolate-waits": _waits_are_isolated,
}


def _records(listing: Listing) -> Problems:
    slots, records = range(len(listing.slots)), range(len(listing.records))
    if listing.entry not in records or listing.records[-1].handler != "exit" or len(listing.race_roles) != len(records):
        yield "the entry, the last exit or a race role is missing", listing.entry
    for record in listing.records:
        if not all(slot in slots for slot in record.results + record.sources):
            yield "there is no such slot", record
        if any(listing.slots[slot].preset is not None for slot in record.results):
            yield "a preset slot is written", record
        if not all(target in records for target in record.targets):
            yield "there is no such target", record
        if len(record.arguments) > MOST_ARGUMENTS or not all(-(1 << 63) <= each < 1 << 63 for each in record.arguments):
            yield "the arguments do not fit in a record", record
    for slot, symbol in listing.relocations.items():
        if slot not in slots or listing.slots[slot].preset is not ir.Preset.CONSTANT:
            yield "a relocation is not for a constant's slot", symbol
