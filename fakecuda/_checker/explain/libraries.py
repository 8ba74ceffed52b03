"""Filters out reports about the internal state of a library's kernels, which a user can neither cause nor fix.

Thrust's and CUB's race harmlessly on scratch slots, compute on a tile's unused end, and order tiles by flags with no
fence. CuPy's let threads return before a barrier. What the user gives to any of them is still checked.
"""

from __future__ import annotations

from fakecuda._checker.explain import triton
from fakecuda._checker.explain.checked_launch import CheckedLaunch, Report
from fakecuda._checker.shadow.state import Problem
from fakecuda._compile.locations.library_files import is_library_file
from fakecuda._ptx.ir import Space

_NAMESPACES = ("_ZN6thrust", "_ZN3cub")
_UNDEFINED_USES = (Problem.UNDEFINED_DECISION, Problem.UNDEFINED_ADDRESS, Problem.UNDEFINED_RESULT)
_BAD_OPERANDS = (Problem.INVALID_GLOBAL, Problem.MISALIGNED, Problem.UNDEFINED_OUTPUT)


def is_internal(launch: CheckedLaunch, report: Report) -> bool:
    if launch.program.plan.is_triton and report.problem == Problem.SHARED_RACE:
        return triton.stores_replicas(launch.site(report.site), launch.site(report.other_site))
    if launch.work.kernel.module.source_map.is_clients_own:
        is_about_operand = report.problem in _UNDEFINED_USES and not _is_about_own_state(launch, report)
        return not (is_about_operand or report.problem in _BAD_OPERANDS)
    if not (launch.work.name.startswith(_NAMESPACES) and _is_about_own_state(launch, report)):
        return False
    return all(is_library_file(line.file) for line in launch.lines(report, "") + launch.other_lines(report, ""))


def _is_about_own_state(launch: CheckedLaunch, report: Report) -> bool:
    if report.problem in _UNDEFINED_USES:
        origin = launch.watch.origin(report.other_site)
        return origin is None or origin[0] != Space.GLOBAL
    if report.problem == Problem.GLOBAL_RACE:
        return launch.program.plan.polls and report.block != report.other_block
    return report.problem == Problem.SHARED_RACE
