"""Says how much of a green run used the device, and where its time went."""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator
from typing import Any

import pytest

from fakecuda._timing import seconds_spent

_WORKER_KEY = "fakecuda_summary"


def _count(number: int, singular: str, plural: str) -> str:
    return f"{number:,} {singular if number == 1 else plural}"


class Summary:
    def __init__(self) -> None:
        self._launches_before = 0
        self._passed: dict[str, bool] = {}  # whether each launched a kernel
        self._launches = 0
        self._kernels: set[str] = set()
        self._seconds: Counter[str] = Counter()

    def pytest_runtest_logstart(self) -> None:
        from fakecuda._runtime.state import state

        self._launches_before = state.launches_started

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, Any]:
        from fakecuda._runtime.state import state

        report = yield
        report.fakecuda_launched = state.launches_started > self._launches_before  # xdist sends it with the report
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed:
            self._passed[report.nodeid] = getattr(report, "fakecuda_launched", False)
        elif not report.passed:
            self._passed.pop(report.nodeid, None)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._add(*getattr(node, "workeroutput", {}).get(_WORKER_KEY, (0, [], {})))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        from fakecuda._runtime.state import state

        totals = state.launches_started, list(state.kernels_started), dict(seconds_spent)
        getattr(session.config, "workeroutput", {})[_WORKER_KEY] = totals
        self._add(*totals)

    def _add(self, launches: int, kernels: list[str], seconds: dict[str, float]) -> None:
        self._launches += launches
        self._kernels.update(kernels)
        self._seconds.update(seconds)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
        if not (self._passed or self._launches):
            return
        terminalreporter.section("kernels")
        idle = [test for test, has_launched in self._passed.items() if not has_launched]
        if config.get_verbosity() > 0:
            for test in idle:
                terminalreporter.line(f"fakecuda: {test} passed and launched no kernel")
        tests = _count(len(self._passed), "passed test", "passed tests")
        kernels = _count(len(self._kernels), "kernel", "kernels")
        launches = _count(self._launches, "launch", "launches")
        times = ", ".join(f"{activity} {self._seconds[activity]:.1f} s" for activity in seconds_spent)
        terminalreporter.line(
            f"fakecuda: {len(self._passed) - len(idle):,} of {tests} launched a kernel. "
            f"{kernels} ran, in {launches}. Time: {times}",
            yellow=not self._launches,
        )
