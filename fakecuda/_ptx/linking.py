"""Joins modules, and refuses those that could not run."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from fakecuda._ptx import limits
from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.module import SYMBOL, Module
from fakecuda._ptx.parsing.unit import is_defined
from fakecuda._ptx.syntax import Function, Unit

# Each has a lowering. They are named here too, so that loading a module need not import those.
SYSTEM_FUNCTIONS = {
    *("vprintf", "__assertfail", "malloc", "__cuda_syscall_aligned_malloc", "__nv_aligned_device_malloc", "free"),
    *("cudaCGGetIntrinsicHandle", "cudaCGSynchronize", "cudaCGSynchronizeGrid"),
}
_NEVER_CALLED = {"__cxa_pure_virtual", "__cxa_deleted_virtual"}  # they fill gaps in virtual tables
_CALL = re.compile(r"\bcall\b[^;]*")


def undefined_names(module: Module, unit: Unit) -> set[str]:
    """What `unit` declares, and neither the module nor the system defines."""
    meanings = {name: module.resolve(unit, name) for name in unit.symbols}
    return {name for name, each in meanings.items() if each and not is_defined(each)} - SYSTEM_FUNCTIONS


def link(modules: Sequence[Module]) -> Module:
    """Several modules as one, in which every external name has a definition."""
    if not modules:
        raise PtxError("there is nothing to link")
    linked = Module([unit for module in modules for unit in module.units])
    for unit in linked.units:
        if missing := undefined_names(linked, unit) - _NEVER_CALLED:
            texts = (each.body if isinstance(each, Function) else each.initializer for each in unit.symbols.values())
            for name in (found[0] for text in texts for found in SYMBOL.finditer(text or "")):
                if name in missing:
                    raise PtxError(f"undefined reference to {name!r}")
    _check_operation_counts(linked)
    return linked


def _check_operation_counts(module: Module) -> None:
    """From the text alone, since lowering so many would take minutes."""
    if sum(function.least_operations for function in module.functions.values()) <= limits.OPERATIONS:
        return

    @cache
    def callees(function: Function) -> list[Function]:
        names = {name for call in _CALL.finditer(function.body or "") for name in SYMBOL.findall(call[0])}
        return [symbol for name in names if isinstance(symbol := module.resolve(function.unit, name), Function)]

    for kernel in module.kernels.values():
        reached, pending = {kernel}, [kernel]
        while pending:
            pending += (new := [callee for callee in callees(pending.pop()) if callee not in reached])
            reached.update(new)
        if sum(function.least_operations for function in reached) > limits.OPERATIONS:
            raise PtxError(f"{kernel.name} has more than {limits.OPERATIONS} operations")
