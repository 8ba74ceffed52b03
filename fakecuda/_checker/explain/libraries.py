"""Filters out reports about the internal state of Thrust's and CUB's kernels, which a user can neither cause nor fix.

They race harmlessly on scratch slots, compute on a tile's unused end, and order tiles by flags with no fence.
"""

from __future__ import annotations

from fakecuda._checker.explain.checked_launch import CheckedLaunch, Report
from fakecuda._checker.shadow.state import Problem
from fakecuda._compile.locations.library_files import is_library_file
from fakecuda._ptx.ir import Space

_NAMESPACES = ("_ZN6thrust", "_ZN3cub")
_UNDEFINED_USES = (Problem.UNDEFINED_DECISION, Problem.UNDEFINED_ADDRESS, Problem.UNDEFINED_RESULT)


def is_internal(launch: CheckedLaunch, report: Report) -> bool:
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
