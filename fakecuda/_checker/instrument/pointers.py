"""Finds which allocations a kernel may write. Reads of all the others cannot race, and need no stamps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from fakecuda._checker.instrument.plan import WriteTarget
from fakecuda._ptx.ir import (
    LOCAL_WINDOW,
    SHARED_WINDOW,
    Access,
    AsyncOp,
    Atomic,
    Compute,
    Kernel,
    Load,
    Op,
    Parameter,
    Preset,
    Register,
    Relocation,
    Space,
    Store,
    is_number,
)

ASYNC_WRITE_SHIFT = 2
_UNKNOWN = Register(64)


def write_shift(op: Access) -> int:
    return (op.width & -op.width).bit_length() - 1


def find_write_targets(kernel: Kernel) -> dict[WriteTarget, int]:
    roots = _roots(kernel)
    targets: dict[WriteTarget, int] = {}
    for op in kernel.ops():
        if isinstance(op, AsyncOp) and op.writes_global:
            origins, shift = roots[op.global_target] if op.global_target else {_UNKNOWN}, ASYNC_WRITE_SHIFT
        elif isinstance(op, Store | Atomic) and op.space in (Space.GLOBAL, Space.GENERIC):
            origins, shift = roots[op.address], write_shift(op)
        else:
            continue
        if target := _target(origins):
            targets[target] = min(targets.get(target, shift), shift)
    return targets


def parameters_behind(kernel: Kernel, pointers: Collection[int]) -> dict[Op, int]:
    """For each access that goes through just one of the parameters at these offsets, that offset."""
    roots = _roots(kernel)
    found: dict[Op, int] = {}
    for op in kernel.ops():
        if isinstance(op, Access):
            offsets = {root.offset for root in roots[op.address] if isinstance(root, Parameter)}.intersection(pointers)
            if len(offsets) == 1:
                found[op] = offsets.pop()
    return found


def table_lookups(kernel: Kernel) -> list[Load]:
    """The plain loads from a module's own variables, such as the coefficients of the math library."""
    roots = _roots(kernel)
    loads = [op for op in kernel.ops() if isinstance(op, Load) and op.space is Space.GLOBAL]
    return [op for op in loads if {root.preset for root in roots[op.address]} == {Preset.CONSTANT}]


def _target(roots: set[Register]) -> WriteTarget | None:
    parameters = {root.offset for root in roots if isinstance(root, Parameter)}
    symbols = {root.name for root in roots if isinstance(root, Relocation)}
    addresses = {root.value for root in roots if is_number(root)}
    windows = addresses & {SHARED_WINDOW, LOCAL_WINDOW}
    if windows and len(windows) == len(roots):
        return None
    return WriteTarget(frozenset(parameters), frozenset(symbols), frozenset(addresses - windows), _UNKNOWN in roots)


def _roots(kernel: Kernel) -> defaultdict[Register, set[Register]]:
    """For each 64-bit register, the parameters, variables and constants that it may be an offset from."""
    roots: defaultdict[Register, set[Register]] = defaultdict(set)
    derived: defaultdict[Register, list[Register]] = defaultdict(list)
    for op in kernel.ops():
        wide = [source for source in op.sources if source.bits == 64]
        for source in wide:
            if isinstance(source, Parameter | Relocation) or (is_number(source) and 0 < source.value >> 32 < 1 << 16):
                roots[source] = {source}
        for result in (result for result in op.results if result.bits == 64):
            if not isinstance(op, Compute) or op.entry.name.startswith("pack"):
                roots[result].add(_UNKNOWN)
            else:
                for source in wide:
                    derived[source].append(result)
    pending = list(roots)
    while pending:
        source = pending.pop()
        for result in derived[source]:
            if not roots[source] <= roots[result]:
                roots[result] |= roots[source]
                pending.append(result)
    return roots
