"""Races between the threads of a launch."""

from __future__ import annotations

from fakecuda._checker.explain.asynchrony import noun, starts_too_early
from fakecuda._checker.explain.checked_launch import CheckedLaunch, Explained, Report, verb
from fakecuda._checker.shadow.state import Mode, Problem
from fakecuda._ptx.ir import Space


def without_duplicates(launch: CheckedLaunch, reports: list[Report]) -> list[Report]:
    """One missing barrier makes many pairs of lines race. A pair is dropped if others show both its lines."""
    kept: list[Report] = []
    shown: set[tuple[int, int]] = set()
    unawaited = {launch.site(one.other_site).place for one in reports if one.problem == Problem.MISSING_WAIT}
    for report in reports:
        operation = report.site if report.problem == Problem.EXIT_IN_FLIGHT else report.other_site
        if report.problem != Problem.MISSING_WAIT and launch.site(operation).place in unawaited:
            continue  # the same mistake, met later
        lines = {(report.problem, launch.site(site).place) for site in (report.site, report.other_site)}
        if report.problem not in (Problem.SHARED_RACE, Problem.GLOBAL_RACE) or not lines <= shown:
            kept.append(report)
            shown |= lines
    return kept


def without_lone_flags(reports: list[Report]) -> list[Report]:
    """Drop races on polled flags, if there are no others. A missing fence matters only if other data races too."""
    races = [report for report in reports if report.problem in (Problem.SHARED_RACE, Problem.GLOBAL_RACE)]
    if all(set(divmod(report.detail, 256)) == {Mode.POLLING_READ, Mode.VOLATILE_WRITE} for report in races):
        return [report for report in reports if report not in races]
    return reports


def race(launch: CheckedLaunch, report: Report) -> Explained:
    mode, other_mode = divmod(report.detail, 256)
    is_shared = report.problem == Problem.SHARED_RACE
    location = launch.describe_address(Space.SHARED if is_shared else Space.GLOBAL, report.address)
    if is_shared and report.block != report.other_block:
        threads = "blocks of a cluster"
        advice = "put cluster.sync() between the two accesses, or use an atomic if both update the value"
    elif report.block != report.other_block:
        threads = "threads of different blocks"
        advice = "give each block its own elements, use an atomic, or split the work into two launches"
        if launch.program.plan.polls or launch.program.plan.has_releases:
            advice = "put __threadfence() between writing the data and setting the flag or releasing the lock"
        if {mode, other_mode} == {Mode.PLAIN_READ, Mode.ATOMIC} and not launch.program.plan.has_releases:
            advice = (
                "read the result in a later launch; or, if an old value will do, read it through a volatile pointer"
            )
        if min(mode, other_mode) >= Mode.ATOMIC:
            advice = "an atomic with the suffix _block is atomic only within its block: drop the suffix"
    elif report.thread // 32 != report.other_thread // 32:
        threads = "threads of different warps"
        advice = "put __syncthreads() between the two accesses, or use an atomic if both update the value"
    else:
        threads = "two lanes of a warp"
        advice = "lanes do not run in lockstep: put __syncwarp() between the two accesses, or use an atomic"
    earlier, later, is_early = (
        launch.site(report.other_site),
        launch.site(report.site),
        starts_too_early(launch, report),
    )
    if earlier.is_async and not is_early:
        advice = f"a wait for the {noun(earlier)} orders only the thread that waits: put a barrier after the wait"
        advice += ", or let each thread wait on the mbarrier" * launch.program.plan.polls
    elif is_early or later.is_async:
        name = noun(earlier if is_early else later)
        advice = f"let all threads finish with the buffer, at a barrier, before the {name} starts"
    lines = launch.lines(report, f"{verb(mode)} it") + launch.other_lines(report, f"{verb(other_mode)} it")
    message = f"has {threads} race on {location.text}"
    return launch.finding(
        "shared-race" if is_shared else "global-race", message, advice, lines, report, related=location.allocation_site
    )
