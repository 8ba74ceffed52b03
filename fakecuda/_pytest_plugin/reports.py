"""Puts what the device did into a test's report, however the test ended."""

from __future__ import annotations

import sys
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, NamedTuple

import pytest

if TYPE_CHECKING:
    from fakecuda._runtime import Work

_HINT = "This test launched kernels: run it with --fakecuda-check to look for races, bad accesses and missing waits."


class Phase(NamedTuple):
    """One that has just ended."""

    problems: list[str]
    failure: BaseException | None  # ours, which has the problems as its message
    undo_pushes: Callable[[], None]


phase_key = pytest.StashKey[Phase]()
launches_key = pytest.StashKey[int]()  # `unchecked_launches()` at the start of a test that the hint may help


def unchecked_launches() -> int:
    """Queued ones count, since a subtest that forgot to wait fails before its kernel starts."""
    from fakecuda._runtime import KernelLaunch
    from fakecuda._runtime.state import state

    queued = sum(isinstance(work, KernelLaunch) and not work.started for work in queued_work())
    checked: int = getattr(sys.modules.get("fakecuda._checker.checks.launches"), "checked_count", 0)
    return state.launches_started + queued - checked


def queued_work() -> set[Work]:
    from fakecuda._runtime.state import scheduler

    with scheduler.lock:
        return {work for stream in scheduler.busy for work in stream.queue}


# Only a report tells how a unittest.TestCase ended: it raises nothing, and its outcome then takes the place of ours.
@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if phase := item.stash.get(phase_key, None):  # there is none yet at the report of a subtest
        del item.stash[phase_key]
        if call.excinfo is not None and call.excinfo.value is not phase.failure:
            phase.undo_pushes()
            if phase.problems:
                _add_problems(report, phase.problems)
    if report.failed and launches_key in item.stash and unchecked_launches() > item.stash[launches_key]:
        report.sections.append(("fakecuda", _HINT))
    return report


def _add_problems(report: pytest.TestReport, problems: list[str]) -> None:
    text = "\n\n".join(problems)
    if hasattr(report, "wasxfail"):
        report.wasxfail = f"{report.wasxfail} [fakecuda: {problems[0].splitlines()[0]}]".lstrip()
    elif report.skipped:  # a skip is no excuse for what has already happened
        report.outcome, report.longrepr = "failed", text
        return
    # The test's own failure is the report, and what the device did is likely its cause.
    if add_section := getattr(report.longrepr, "addsection", None):
        add_section("fakecuda", text)
    else:
        report.longrepr = f"{report.longrepr}\n\n{text}"
