"""Turns the handlers' reports into findings. Each module writes the messages of one family."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from fakecuda import _runtime as rt
from fakecuda._checker.explain import (
    addresses,
    aliasing,
    asynchrony,
    causes,
    endings,
    libraries,
    races,
    undefined,
    warps,
)
from fakecuda._checker.explain.checked_launch import CheckedLaunch, Explained, Report
from fakecuda._checker.shadow.state import Problem
from fakecuda._checker.tracking.footprints import MemoryAccess

_EXPLAINERS: dict[int, Callable[[CheckedLaunch, Report], Explained | None]] = {
    Problem.INVALID_GLOBAL: addresses.invalid_global,
    Problem.INVALID_SHARED: addresses.invalid_shared,
    Problem.INVALID_LOCAL: addresses.invalid_local,
    Problem.BAD_FREE: addresses.bad_free,
    Problem.MISALIGNED: addresses.misaligned,
    Problem.UNDEFINED_DECISION: undefined.use,
    Problem.UNDEFINED_ADDRESS: undefined.use,
    Problem.UNDEFINED_RESULT: undefined.use,
    Problem.UNDEFINED_OUTPUT: undefined.use,
    Problem.SHARED_RACE: races.race,
    Problem.GLOBAL_RACE: races.race,
    Problem.DIFFERENT_BARRIERS: warps.different_barriers,
    Problem.SKIPPED_BARRIER: warps.skipped_barrier,
    Problem.SKIPPED_COLLECTIVE: warps.skipped_collective,
    Problem.ABSENT_FROM_MASK: warps.absent_from_mask,
    Problem.DIFFERENT_MASKS: warps.different_masks,
    Problem.MISSING_WAIT: asynchrony.missing_wait,
    Problem.MISSING_PROXY_FENCE: asynchrony.missing_proxy_fence,
    Problem.EXIT_IN_FLIGHT: asynchrony.exit_in_flight,
    Problem.BLOCK_NOT_STARTED: asynchrony.block_not_started,
}


def explain(
    launch: CheckedLaunch, error: rt.CudaError | None, accesses: list[MemoryAccess]
) -> Iterator[list[Explained]]:
    """For each cause, what it has led to."""
    reports = races.without_duplicates(
        launch, [report for report in _merged(launch) if not libraries.is_internal(launch, report)]
    )
    for group in causes.by_cause(launch, reports):
        yield list(filter(None, (_EXPLAINERS[report.problem](launch, report) for report in group)))
    for one in (
        *aliasing.aliased_arguments(launch, accesses),
        *endings.explain_ending(launch, error, reports, accesses),
    ):
        yield [one]


def _merged(launch: CheckedLaunch) -> list[Report]:
    """One for each problem and pair of lines: the first thread, or of a race's farthest pair, with the count of all."""
    merged: dict[tuple[int, int, int], Report] = {}
    sites = launch.program.plan.sites
    reports = [asynchrony.as_race_if_early(launch, one) for one in launch.reports(*_EXPLAINERS)]
    for one in sorted(races.without_lone_flags(reports), key=lambda one: one.block):
        key = one.problem, sites[one.site].place, sites[one.other_site].place
        known = merged.setdefault(key, one)
        if known is not one:
            is_race = one.problem in (Problem.SHARED_RACE, Problem.GLOBAL_RACE)
            shown = max(known, one, key=races.distance) if is_race else known
            merged[key] = shown._replace(count=known.count + one.count)
    return list(merged.values())
