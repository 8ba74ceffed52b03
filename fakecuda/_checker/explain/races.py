"""Races between the threads of a launch."""

from __future__ import annotations

from fakecuda._checker.explain.asynchrony import noun, starts_too_early
from fakecuda._checker.explain.checked_launch import CheckedLaunch, Explained, Report, verb
from fakecuda._checker.instrument.plan import Wait
from fakecuda._checker.shadow.state import Mode, Problem
from fakecuda._ptx.ir import Access, AccessKind, Space

_FENCE = (
    "put __threadfence() between writing the data and setting the flag or releasing the lock, "
    "and another after the wait for it"
)
BARRIERS = (
    "lanes do not run in lockstep: put __syncwarp() between the two accesses, outside any condition, or use an atomic",
    "put __syncthreads() between the two accesses, where every thread of the block reaches it; "
    "or use an atomic if both update the value",
)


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


def distance(report: Report) -> int:
    """2 between blocks, 1 between warps, and otherwise 0."""
    return 2 if report.block != report.other_block else int(report.thread // 32 != report.other_thread // 32)


def race(launch: CheckedLaunch, report: Report) -> Explained:
    mode, other_mode = divmod(report.detail, 256)
    is_shared = report.problem == Problem.SHARED_RACE
    location = launch.describe_address(Space.SHARED if is_shared else Space.GLOBAL, report.address)
    blocks = "blocks of a cluster" if is_shared else "threads of different blocks"
    threads = ("two lanes of a warp", "threads of different warps", blocks)[distance(report)]
    lines = launch.lines(report, f"{verb(mode)} it") + launch.other_lines(report, f"{verb(other_mode)} it")
    kind, message = "shared-race" if is_shared else "global-race", f"has {threads} race on {location.text}"
    return launch.finding(kind, message, advice_for(launch, report), lines, report, related=location.allocation_site)


def advice_for(launch: CheckedLaunch, report: Report) -> str:
    plan, modes = launch.program.plan, set(divmod(report.detail, 256))
    earlier, later = launch.site(report.other_site), launch.site(report.site)
    is_early = starts_too_early(launch, report)
    if earlier.is_async and not is_early:
        advice = f"a wait for the {noun(earlier)} orders only the thread that waits: put a barrier after the wait"
        return advice + ", or let each thread wait on the mbarrier" * plan.polls
    if is_early or later.is_async:
        name = noun(earlier if is_early else later)
        return f"let all threads finish with the buffer, at a barrier, before the {name} starts"
    if min(modes) >= Mode.ATOMIC:
        return "an atomic with the suffix _block is atomic only within its block: drop the suffix"
    if _is_handed_over(launch, report):  # a barrier inside a lock would never open
        return _FENCE
    if distance(report) < 2:
        return BARRIERS[distance(report)]
    if report.problem == Problem.SHARED_RACE:
        return "put cluster.sync() between the two accesses, or use an atomic if both update the value"
    if modes == {Mode.PLAIN_READ, Mode.ATOMIC} and not plan.has_releases:
        return "read the result in a later launch; or, if an old value will do, read it through a volatile pointer"
    if (plan.has_releases and not plan.maps_shared) or any(map(_waits_for_others, plan.waits)):
        return _FENCE
    return "give each block its own elements, use an atomic, or split the work into two launches"


def _waits_for_others(wait: Wait) -> bool:
    return not wait.is_retry and any(isinstance(op, Access) and op.kind is AccessKind.DATA for op in wait.reads)


def _is_handed_over(launch: CheckedLaunch, report: Report) -> bool:
    """Whether one thread signals after its access, and the other looks for that signal before its own."""
    plan, sites = launch.program.plan, (launch.site(report.site), launch.site(report.other_site))
    data = [site for site in plan.sites if isinstance(site.op, Access) and site.op.kind is AccessKind.DATA]
    signals = [site for site in data if site.mode >= Mode.VOLATILE_WRITE and site not in sites]
    polls = {op for wait in plan.waits if _waits_for_others(wait) for op in wait.reads}
    looks, leads = [site for site in data if site.op in polls], plan.leads_freely_to
    if distance(report) == 2:  # the last block to take a ticket reads the others' results
        leads = plan.leads_to
        if min(divmod(report.detail, 256)) < Mode.PLAIN_WRITE and sites[0].place != sites[1].place:
            tickets = [site for site in signals if site.acquires and not site.is_in_wait]
            writer, reader = sorted(sites, key=lambda site: -site.mode)
            looks += [ticket for ticket in tickets if leads(writer, ticket) and not leads(reader, ticket)]
    return any(
        any(leads(look, second) for look in looks) and any(leads(first, signal) for signal in signals)
        for first, second in (sites, sites[::-1])
    )
