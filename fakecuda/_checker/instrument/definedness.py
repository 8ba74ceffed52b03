"""Gives a shadow to each register that may be undefined, and says how each instruction passes that on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from fakecuda._checker.instrument import checks
from fakecuda._checker.instrument.arrays import recursive_routines
from fakecuda._checker.instrument.plan import Plan, rewrite
from fakecuda._checker.instrument.tainted_branches import TaintedBranch
from fakecuda._checker.shadow.state import Problem, Rule
from fakecuda._compile.locations.library_files import is_library_file
from fakecuda._ptx.analysis.liveness import Liveness
from fakecuda._ptx.ir import (
    Access,
    AsyncOp,
    Barrier,
    BasicBlock,
    Compute,
    FetchTexture,
    HeapCall,
    Kernel,
    Op,
    Preset,
    Printf,
    Register,
    Routine,
    Shuffle,
    Space,
    Store,
    WarpCollective,
)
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


def assign_slots(plan: Plan, kernel: Kernel, branches: dict[Op, TaintedBranch]) -> None:
    """The slots of one routine are consecutive."""
    for routine in kernel.routines:
        dependents: defaultdict[Register, list[Register]] = defaultdict(list)
        pending = _unassigned(plan, routine)
        for op in routine.ops():
            if isinstance(op, Access | Shuffle | FetchTexture):
                pending += op.results
            elif isinstance(op, Compute | WarpCollective):
                for source in op.sources:
                    dependents[source] += op.results
            elif op in branches:
                dependents[op.sources[0]] += branches[op].results
        while pending:
            register = pending.pop()
            if register not in plan.slots:
                plan.slots[register] = plan.slot_count
                pending += dependents[register]


def _unassigned(plan: Plan, routine: Routine) -> list[Register]:
    """The registers of the PTX that some path reads before it writes them."""
    if plan.is_triton:  # its language has no such variable, and LLVM leaves unwritten what cannot matter
        return []
    liveness = Liveness(routine)
    return [register for register in liveness.expand(liveness.at_start[routine.blocks[0]]) if register.name]


def track_definedness(plan: Plan, kernel: Kernel, branches: dict[Op, TaintedBranch]) -> None:
    recursive = recursive_routines(kernel)
    for routine in kernel.routines:
        _start_undefined(plan, routine)
        if routine in recursive:
            _define_after_calls(plan, routine)
        for block in routine.blocks:
            _require_printed(plan, block)
            if block.end not in branches:
                block.ops += _required(plan, block.end, block.end.sources)
            elif end := branches[block.end].end:
                before, after = _around_branch(plan, block.end, branches[block.end])
                block.ops += before
                end.ops[:0] = after
    rewrite(kernel, partial(_with_shadow, plan, branches))


def _start_undefined(plan: Plan, routine: Routine) -> None:
    unassigned = set(_unassigned(plan, routine))
    added = []
    for op in routine.ops():
        for register in unassigned.intersection(op.sources):
            unassigned.remove(register)
            added.append(checks.Undefine(plan.add_site(op), plan.slot(register), statement=op.statement))
    routine.blocks[0].ops[:0] = added


def _define_after_calls(plan: Plan, routine: Routine) -> None:
    """A deeper call has overwritten the shadows, which are not saved on the stack."""
    slots = [plan.slots[register] for op in routine.ops() for register in op.results if register in plan.slots]
    for block in routine.blocks:
        if block.callee and slots:
            block.successors[0].ops.insert(0, checks.Define(min(slots), max(slots) + 1, statement=block.end.statement))


def _required(plan: Plan, op: Op, registers: list[Register], problem: Problem = Problem.UNDEFINED_DECISION) -> list[Op]:
    return [
        checks.RequireDefined(plan.add_site(op), plan.slot(one), problem, statement=op.statement)
        for one in registers
        if plan.slot(one)
    ]


def _require_printed(plan: Plan, block: BasicBlock) -> None:
    """The values for printf are stored in a local buffer, by instructions of the call's own line."""
    lines = {op.statement.site.frames for op in block.ops if isinstance(op, Printf) and op.statement}
    for op in [op for op in block.ops if isinstance(op, Store) and op.space is Space.LOCAL] if any(lines) else ():
        if op.statement and op.statement.site.frames in lines:
            index = block.ops.index(op)
            block.ops[index:index] = _required(plan, op, op.values, Problem.UNDEFINED_OUTPUT)


def _around_branch(plan: Plan, start: Op, branch: TaintedBranch) -> tuple[list[Op], list[Op]]:
    if not (steering := plan.slot(start.sources[0])):
        return [], []
    site, slots = plan.add_site(start), [*map(plan.slot, branch.results), 0]
    begin = checks.BeginTaintedBranch(site, steering, statement=start.statement)
    return [begin], [checks.EndTaintedBranch(site, one, statement=start.statement) for one in slots]


def _with_shadow(plan: Plan, branches: dict[Op, TaintedBranch], op: Op) -> Iterator[Op]:
    if op in branches:
        before, after = _around_branch(plan, op, branches[op])
        yield from (*before, op, *after)
        return
    if isinstance(op, Barrier | HeapCall):
        yield from _required(plan, op, op.sources)
    if isinstance(op, AsyncOp) and not op.results:
        yield from _required(plan, op, op.sources[:1], Problem.UNDEFINED_ADDRESS)
    if isinstance(op, checks.ReachCollective):
        yield from _required(plan, op, op.sources[:1])
    shadowed = [plan.slots[result] for result in op.results if result in plan.slots]
    if isinstance(op, Compute) and shadowed:
        slots = map(plan.slot, op.sources)
        yield checks.ComputeShadow(
            _recipe(op), shadowed[0], *slots, entry=op.entry, sources=op.sources.copy(), statement=op.statement
        )
    yield op
    if not isinstance(op, Compute | Access | WarpCollective | FetchTexture):
        yield from (checks.Define(slot, slot + 1, statement=op.statement) for slot in shadowed)


def _recipe(op: Compute) -> int:
    """The fields of the handler's `Recipe`, packed."""
    entry = op.entry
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
    has_halves = all(kind.endswith("16x2") for kind in (entry.result, *entry.sources))
    flags = _cancels(op) | has_halves << 1
    return rule | computes << 3 | (1 << moved) - 1 << 4 | constants << 8 | flags << 12 | widths << 16


def _cancels(op: Compute) -> bool:
    """CUB gets an exclusive sum of integers by taking a lane's own input off the inclusive one, junk and all."""
    frames = op.statement.site.frames if op.statement and op.entry.name.startswith(("sub.s", "sub.u")) else ()
    return any("warp_scan" in frame.file and is_library_file(frame.file) for frame in frames)
