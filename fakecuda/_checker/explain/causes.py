"""Sorts a launch's reports by their causes, so that one missing barrier or fence is one finding."""

from __future__ import annotations

from fakecuda._checker.explain import races
from fakecuda._checker.explain.checked_launch import CheckedLaunch, Report
from fakecuda._checker.shadow.state import Problem

_RACES = (Problem.SHARED_RACE, Problem.GLOBAL_RACE)
_UNDEFINED_USES = (Problem.UNDEFINED_DECISION, Problem.UNDEFINED_ADDRESS, Problem.UNDEFINED_RESULT)


def by_cause(launch: CheckedLaunch, reports: list[Report]) -> list[list[Report]]:
    """Each group starts with the report that explains it best."""
    groups: list[list[Report]] = []
    causes: list[tuple[set[object], list[Report]]] = []
    for report in [report for report in reports if report.problem in _RACES]:
        marks = _marks_of_cause(launch, report)
        if same := next((cause for cause in causes if cause[0] & marks), None):
            same[0].intersection_update(marks)
            same[1].append(report)
        else:
            causes.append((marks, [report]))
    for _, group in causes:
        group.sort(key=lambda report: -races.distance(report))
    group_of_line = {
        launch.site(site).place: group for _, group in causes for one in group for site in (one.site, one.other_site)
    }
    racing = {site for report in launch.reports(*_RACES) for site in (report.site, report.other_site)}
    group_of_read = {site: group_of_line.get(launch.site(site).place, []) for site in racing}
    leaders = {group[0]: group for _, group in causes}
    for report in reports:
        if report in leaders:
            groups.append(leaders[report])
        elif report.problem in _UNDEFINED_USES and (group := group_of_read.get(report.other_site, [])):
            group.append(report)  # the read came before the write that it races with
        elif report.problem not in _RACES:
            groups.append([report])
    return groups


def _marks_of_cause(launch: CheckedLaunch, report: Report) -> set[object]:
    """Races that have one of these in common need the same fix: in one stretch between barriers, or at one line."""
    advice, sites = races.advice_for(launch, report), (launch.site(report.site), launch.site(report.other_site))
    if advice not in races.BARRIERS:
        return {(report.problem, advice, site.place) for site in sites}
    intervals = enumerate(launch.program.plan.intervals)
    return {(report.problem, number) for number, ops in intervals if all(site.op in ops for site in sites)}
