"""The intermediate form and the records as text, for `fakecuda dump`."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import fields
from enum import Enum

from fakecuda._ptx import ir
from fakecuda._ptx.interpreter.listing import Listing, Record, Slot
from fakecuda._ptx.ir import BasicBlock, Kernel, Op, Preset, Register, Routine
from fakecuda._ptx.syntax import Site

_BY_AXIS = {
    Preset.THREAD_INDEX: "%tid",
    Preset.BLOCK_INDEX: "%ctaid",
    Preset.BLOCK_SIZE: "%ntid",
    Preset.GRID_SIZE: "%nctaid",
    Preset.CLUSTER_SIZE: "%cluster_nctaid",
}
_AXES = ("x", "y", "z", "linear")
_SHOWN_ELSEWHERE = {"results", "sources", "statement", "space", "offset", "scale", "order", "scope"}
_COMMENT_COLUMN = 64


class Printer:
    """Prints one kernel at several stages. A register or a block keeps its name from one to the next."""

    def __init__(self) -> None:
        self._names: dict[Register, str] = {}
        self._taken: Counter[str] = Counter()
        self._labels: dict[BasicBlock, str] = {}

    def kernel(self, kernel: Kernel) -> str:
        return "\n".join(line for routine in kernel.routines for line in self._routine(routine))

    def _routine(self, routine: Routine) -> Iterator[str]:
        function = routine.function
        frame = f"  ({routine.frame_bytes} bytes of frame)" if routine.frame_bytes else ""
        yield f"{'kernel' if function.is_kernel else 'function'} {function.name}{frame}"
        labels, comments = [self._label(block) for block in routine.blocks], _LineComments()
        for label, block in zip(labels, routine.blocks, strict=True):
            notes = [f"loop depth {block.loop_depth}"] * bool(block.loop_depth) + ["polls"] * block.polls
            yield f"{label}:" + (f"  ({', '.join(notes)})" if notes else "")
            for op in block.all_ops():
                text = self._op(op) + (self._destinations(block) if op is block.end else "")
                yield comments.add(f"    {text}", op.statement.site if op.statement else None)

    def _label(self, block: BasicBlock) -> str:
        return self._labels.setdefault(block, f"B{len(self._labels)}")

    def _destinations(self, block: BasicBlock) -> str:
        callee = f" {block.callee.function.name}" if block.callee else ""
        return callee + _after(" -> ", map(self._label, block.successors))

    def _op(self, op: Op) -> str:
        results = ", ".join(map(self._register, op.results))
        words = [op.computes or re.sub(r"\B([A-Z])", r"_\1", type(op).__name__).lower()]
        sources = list(map(self._register, op.sources))
        if isinstance(op, ir.Access):
            words.append(_text(op.space))
            sources = [self._address(op), *map(self._register, op.values)]
        if isinstance(op, ir.Access | ir.Fence) and op.order is not ir.Order.WEAK:
            words += [_text(op.order), _text(op.scope)]
        details = () if op.computes else _details(op)
        return f"{results and results + ' = '}{'.'.join(words)}{_after(' ', sources)}{_after('  ', details, ' ')}"

    def _address(self, op: ir.Access) -> str:
        index = f" + {'su'[op.scale > 0]}32({self._register(op.index)}) * {abs(op.scale)}" if op.index else ""
        offset = f" {'+-'[op.offset < 0]} {abs(op.offset)}" if op.offset else ""
        return f"[{self._register(op.address)}{index}{offset}]"

    def _register(self, register: Register) -> str:
        if isinstance(register, ir.Parameter):
            return f"param[{register.offset}:{register.offset + register.size}]"
        if register.preset is not None:
            is_address = register.name and not register.name.startswith("%")
            return f"&{register.name}" if is_address else register.name or _preset(register.preset, register.value)
        if register not in self._names:
            # Inner scopes reuse names, and so do the 32-bit halves that replace 64-bit registers.
            count = self._taken[register.name]
            self._taken[register.name] += 1
            self._names[register] = register.name + f"~{count}" * bool(count) if register.name else f"%{count}"
        return self._names[register]


def print_listing(listing: Listing) -> str:
    comments = _LineComments()
    lines = [f"entry {listing.entry}, {listing.shared_bytes} bytes of shared memory, {listing.local_bytes} of local"]
    lines += [
        f"    s{index}: {_slot(slot, listing.relocations.get(index))}" for index, slot in enumerate(listing.slots)
    ]
    lines += [comments.add(f"{index:5}  {_record(each)}", each.site) for index, each in enumerate(listing.records)]
    return "\n".join(lines)


def _slot(slot: Slot, symbol: str | None) -> str:
    width = "pred" if slot.bits == 1 else f"b{slot.bits}"
    if slot.preset is None:
        return width
    return f"{width} = &{symbol}" if symbol else f"{width} = {_preset(slot.preset, slot.value)}"


def _record(record: Record) -> str:
    results = ", ".join(f"s{slot}" for slot in record.results)
    name = f"{record.handler} {record.entry.name}".removeprefix("lanes ") if record.entry else record.handler
    sources = _after(" ", (f"s{slot}" for slot in record.sources))
    arguments = f"  {[int(argument) for argument in record.arguments]}" if record.arguments else ""
    return f"{results and results + ' = '}{name}{sources}{_after(' -> ', map(str, record.targets))}{arguments}"


def _preset(preset: Preset, value: int) -> str:
    if preset is Preset.CONSTANT:
        return str(value) if value <= 0xFFFF else hex(value)
    if preset in _BY_AXIS:
        return f"{_BY_AXIS[preset]}.{_AXES[value]}"
    return f"parameter({value:#x})" if preset is Preset.PARAMETER else f"%{_text(preset)}"


def _details(op: Op) -> Iterator[str]:
    """The fields that are not as usual."""
    for field in fields(op):
        value = getattr(op, field.name)
        is_usual = value == field.default or value is False or value is None or value is ir.AccessKind.DATA
        if field.name not in _SHOWN_ELSEWHERE and not is_usual:
            yield field.name if value is True else f"{field.name}={_text(value)}"


def _text(value: object) -> str:
    return value.name.lower() if isinstance(value, Enum) else value.name if isinstance(value, ir.Entry) else str(value)


def _after(start: str, items: Iterable[str], separator: str = ", ") -> str:
    joined = separator.join(items)
    return joined and start + joined


class _LineComments:
    """Names the source line wherever it changes."""

    def __init__(self) -> None:
        self._last = ""

    def add(self, text: str, site: Site | None) -> str:
        frame = next((frame for frame in site.frames if frame.line), None) if site else None
        place = f"{os.path.basename(frame.file)}:{frame.line}" if frame else self._last
        if place == self._last:
            return text
        self._last = place
        return f"{text:{_COMMENT_COLUMN}}  // {place}"
