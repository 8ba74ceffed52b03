"""Gives a shadow to each register that may be undefined, and says how each instruction passes that on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from fakecuda._checker.instrument.arrays import recursive_routines
from fakecuda._checker.instrument.detours import Detour
from fakecuda._checker.instrument.meetings import MEETINGS
from fakecuda._checker.instrument.plan import ACCESSES, Plan, check_op, rewrite
from fakecuda._checker.shadow.state import Problem, Rule
from fakecuda._ptx.analysis.liveness import Liveness
from fakecuda._ptx.ir import BasicBlock, Entry, Kernel, Op, Preset, Register, Routine, Space
from fakecuda._ptx.syntax import TYPE_BITS

# The instructions that only move bits, with how many of their first sources are what they move.
_MOVERS = {"mov": 1, "pack": 2, "selp": 2, "prmt": 2, "bfi": 2, "bfe": 1, "brev": 1, "shl": 1, "shr": 1, "shf": 2}
_SHIFTS = ("shl", "shr", "shf")
_INTEGER_RULES = {
    "and": Rule.AND,
    "or": Rule.OR,
    **dict.fromkeys(("xor", "not"), Rule.BITWISE),
    **dict.fromkeys(("add", "sub", "neg"), Rule.SUM),
    **dict.fromkeys(("mul.lo", "mul.wide", "mad.lo", "mad.wide"), Rule.PRODUCT),
    **dict.fromkeys(("setp.eq", "setp.ne"), Rule.EQUALITY),
}
_SOURCES = 4


def assign_slots(plan: Plan, kernel: Kernel, detours: dict[Op, Detour]) -> None:
    """The slots of one routine are consecutive."""
    for routine in kernel.routines:
        dependents: defaultdict[Register, list[Register]] = defaultdict(list)
        pending = list(_unassigned(routine))
        for op in routine.ops():
            if op.kind in (*ACCESSES, "shuffle"):
                pending += op.results
            elif op.kind == "lanes" or op.kind in MEETINGS:
                for source in op.sources:
                    dependents[source] += op.results
            elif op in detours:
                dependents[op.sources[0]] += detours[op].results
        while pending:
            register = pending.pop()
            if register not in plan.slots:
                plan.slots[register] = plan.slot_count
                pending += dependents[register]


def _unassigned(routine: Routine) -> list[Register]:
    """The registers of the PTX that some path reads before it writes them."""
    liveness = Liveness(routine)
    return [register for register in liveness.expand(liveness.at_start[routine.blocks[0]]) if register.name]


def track_definedness(plan: Plan, kernel: Kernel, detours: dict[Op, Detour]) -> None:
    recursive = recursive_routines(kernel)
    for routine in kernel.routines:
        _start_undefined(plan, routine)
        if routine in recursive:
            _define_after_calls(plan, routine)
        for block in routine.blocks:
            _require_printed(plan, block)
            if block.end not in detours:
                block.ops += _required(plan, block.end, block.end.sources)
            elif end := detours[block.end].end:
                before, after = _around_detour(plan, block.end, detours[block.end])
                block.ops += before
                end.ops[:0] = after
    rewrite(kernel, partial(_with_shadow, plan, detours))


def _start_undefined(plan: Plan, routine: Routine) -> None:
    unassigned = set(_unassigned(routine))
    added = []
    for op in routine.ops():
        for register in unassigned.intersection(op.sources):
            unassigned.remove(register)
            added.append(check_op("undefine", op, plan.add_site(op), plan.slot(register)))
    routine.blocks[0].ops[:0] = added


def _define_after_calls(plan: Plan, routine: Routine) -> None:
    """A deeper call has overwritten the shadows, which are not saved on the stack."""
    slots = [plan.slots[register] for op in routine.ops() for register in op.results if register in plan.slots]
    for block in routine.blocks:
        if block.callee and slots:
            block.successors[0].ops.insert(0, check_op("define", block.end, min(slots), max(slots) + 1))


def _required(plan: Plan, op: Op, registers: list[Register], problem: Problem = Problem.UNDEFINED_DECISION) -> list[Op]:
    return [check_op("require", op, plan.add_site(op), plan.slot(one), problem) for one in registers if plan.slot(one)]


def _require_printed(plan: Plan, block: BasicBlock) -> None:
    """The values for printf are stored in a local buffer, by instructions of the call's own line."""
    lines = {op.statement.site.frames for op in block.ops if op.kind == "printing.printf" and op.statement}
    for op in [op for op in block.ops if op.kind == "store" and op.arguments[0] == Space.LOCAL] if any(lines) else ():
        if op.statement and op.statement.site.frames in lines:
            index = block.ops.index(op)
            block.ops[index:index] = _required(plan, op, op.sources[1:], Problem.UNDEFINED_OUTPUT)


def _around_detour(plan: Plan, start: Op, detour: Detour) -> tuple[list[Op], list[Op]]:
    if not (steering := plan.slot(start.sources[0])):
        return [], []
    site, slots = plan.add_site(start), [*map(plan.slot, detour.results), 0]
    return [check_op("begin_detour", start, site, steering)], [
        check_op("end_detour", start, site, one) for one in slots
    ]


def _with_shadow(plan: Plan, detours: dict[Op, Detour], op: Op) -> Iterator[Op]:
    if op in detours:
        before, after = _around_detour(plan, op, detours[op])
        yield from (*before, op, *after)
        return
    if op.kind in ("barrier", "allocation.malloc", "allocation.free"):
        yield from _required(plan, op, op.sources)
    if op.kind == "check.reach_meeting":
        yield from _required(plan, op, op.sources[:1])
    shadowed = [plan.slots[result] for result in op.results if result in plan.slots]
    if op.kind == "lanes" and shadowed:
        assert op.entry is not None
        slots = [plan.slot(source) for source in op.sources] + [0] * (_SOURCES - len(op.sources))
        shadow = check_op("compute", op, _recipe(op, op.entry), *shadowed, *slots, sources=op.sources)
        shadow.entry = op.entry
        yield shadow
    yield op
    if op.kind not in ("lanes", *ACCESSES, *MEETINGS):
        yield from (check_op("define", op, slot, slot + 1) for slot in shadowed)


def _recipe(op: Op, entry: Entry) -> int:
    """The fields of the handler's `Recipe`, packed."""
    words = entry.name.split(".")
    name, modifiers = words[0], [word for word in words[1:] if word not in TYPE_BITS]
    is_integer = all(
        kind[0] in "subp" and kind[:2] != "bf" and "x" not in kind for kind in (entry.result, *entry.sources)
    )
    constants = sum(1 << index for index, source in enumerate(op.sources) if source.preset is Preset.CONSTANT)
    moved = _MOVERS.get(name, name == "cvt" and is_integer and not modifiers)
    if moved:
        # Whole bytes are shifted to pack and unpack them; anything else is arithmetic.
        distance = op.sources[-1]
        rule, computes = (
            Rule.MOVE,
            name in _SHIFTS and (distance.preset is not Preset.CONSTANT or distance.value % 8 > 0),
        )
    else:
        rule = _INTEGER_RULES.get(".".join([name, *modifiers]), Rule.MIX) if is_integer else Rule.MIX
        computes = not (rule is Rule.AND and constants)  # a mask is how a bit field is set
    widths = sum(TYPE_BITS[kind] << 8 * index for index, kind in enumerate((entry.result, *entry.sources)))
    return rule | computes << 3 | (1 << moved) - 1 << 4 | constants << 8 | widths << 16
