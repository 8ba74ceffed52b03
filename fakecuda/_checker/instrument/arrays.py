"""Moves each shared and local array into a window of addresses of its own, far from its neighbours."""

from __future__ import annotations

import re

from fakecuda._checker.instrument import checks
from fakecuda._checker.instrument.plan import Plan, Window
from fakecuda._ptx.analysis.graphs import strong_components
from fakecuda._ptx.ir import ARRAY_BITS, KERNEL_FRAME, RANK_SHIFT, Kernel, Op, Routine, WarpgroupProduct, is_number

_LOCAL_BASE, _GENERIC_BASE = "%SPL", "%SP"  # the compiler's names for the address of a function's local arrays


def recursive_routines(kernel: Kernel) -> set[Routine]:
    cycles = strong_components([kernel.main], Routine.callees)
    return {routine for cycle in cycles for routine in cycle if len(cycle) > 1 or routine in routine.callees()}


def give_windows(plan: Plan, kernel: Kernel) -> None:
    dynamic = 0
    # Kernels shift a whole address into a matrix descriptor, where a window's number would land in another field.
    has_descriptors = any(isinstance(op, WarpgroupProduct) for op in kernel.ops())
    for variable, address in () if has_descriptors else kernel.shared_addresses.items():
        tag = (
            _open(plan, Window(source_name(variable.name), address.value, variable.size))
            if variable.size or not dynamic
            else dynamic
        )
        dynamic = dynamic if variable.size else tag
        address.value += tag
    recursive = recursive_routines(kernel)
    for routine in kernel.routines:
        _watch_frame(plan, kernel, routine, is_recursive=routine in recursive)


def source_name(symbol: str) -> str:
    """A variable's name without the mangling that C++ gives it inside a function or a namespace."""
    if symbol.startswith("_Z"):
        for digit in reversed(list(re.finditer(r"(?=(\d+)([A-Za-z_]\w*))", symbol))):
            length, rest = int(digit[1]), digit[2]
            if length and length <= len(rest) and re.fullmatch(r"E?(_+\d+_?)?", rest[length:]):
                return rest[:length]
    return symbol


def _open(plan: Plan, window: Window) -> int:
    """What to add to the addresses of the array."""
    if len(plan.windows) == 1 << (RANK_SHIFT if plan.maps_shared else 31) - ARRAY_BITS:
        return 0
    plan.windows.append(window)
    return len(plan.windows) - 1 << ARRAY_BITS


def _watch_frame(plan: Plan, kernel: Kernel, routine: Routine, is_recursive: bool) -> None:
    variables = {variable: offset for variable, offset in routine.local_offsets.items() if variable.space == "local"}
    if not variables:
        return
    number = 0 if routine is kernel.main else plan.routine_count
    plan.routine_count += routine is not kernel.main
    start = min(variables.values())
    end = max(offset + variable.size for variable, offset in variables.items())
    frame = kernel.callee_frame if number else kernel.constant(32, KERNEL_FRAME)
    routine.blocks[0].ops.insert(0, checks.EnterFrame(number, start, end, sources=[frame]))
    # A window has one frame for each thread, so a recursive function has none.
    if len(variables) == 1 and not is_recursive:
        _split_depot(plan, kernel, routine, Window("", start + (0 if number else KERNEL_FRAME), end - start, number))


def _split_depot(plan: Plan, kernel: Kernel, routine: Routine, depot: Window) -> None:
    """The compiler merges local arrays into one, and all that is left of them is the offsets that it adds to that."""
    sums = [op for op in routine.ops() if _is_array_address(op) and op.sources[1].value < depot.size]
    starts = {op.sources[1].value for op in sums if op.sources[0].name == _LOCAL_BASE}
    ordered = sorted((starts or {op.sources[1].value for op in sums}) | {0})
    tags = {
        start: _open(plan, depot._replace(offset=depot.offset + start, size=end - start))
        for start, end in zip(ordered, [*ordered[1:], depot.size], strict=True)
    }
    for op in sums:
        offset = op.sources[1].value
        op.sources[1] = kernel.constant(64, offset + tags[max(start for start in ordered if start <= offset)])


def _is_array_address(op: Op) -> bool:
    return op.computes == "add.u64" and op.sources[0].name in (_LOCAL_BASE, _GENERIC_BASE) and is_number(op.sources[1])
