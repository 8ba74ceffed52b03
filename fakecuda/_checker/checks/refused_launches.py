"""Finds launches by `<<<...>>>` that were refused, if the program never asks for the last error afterwards."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._checker.reporting.callers import Caller, caller, located
from fakecuda._checker.reporting.collector import Collector
from fakecuda._checker.reporting.findings import Finding

_ADVICE = "correct the launch, and check cudaGetLastError() after each one: no later call reports this error"


class RefusedLaunchCheck(rt.Observer):
    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._unseen: dict[Caller, tuple[str, int]] = {}  # with the first reason, and a count

    def refused(self, error: rt.CudaError) -> None:
        if any(context.error is not None for context in list(rt.state.contexts)):  # a wait has returned that error
            return
        reason, count = self._unseen.get(call := caller(), (error.detail or str(error), 0))
        self._unseen[call] = reason, count + 1

    def last_error_read(self) -> None:
        self._unseen.clear()

    def report_remaining(self) -> None:
        unseen, self._unseen = self._unseen, {}
        for call, (reason, count) in unseen.items():
            lines = located(call, "launched here")
            # A call of cudaLaunchKernel returns the error, and its caller may have looked at that.
            if any("<<<" in line.text or ">>>" in line.text for line in lines):
                message = f"a launch was refused, and the program never asked: {reason}"
                self._collector.add(Finding("bad-launch", message, lines, help=_ADVICE, count=count), lines)
