"""Runs the instrumented copy of each launch's kernel, and collects the handlers' reports."""

from __future__ import annotations

import math

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._checker.explain import explain
from fakecuda._checker.explain.aliasing import may_alias
from fakecuda._checker.explain.checked_launch import CheckedLaunch
from fakecuda._checker.explain.dependents import early_reads
from fakecuda._checker.handlers.launch import LaunchWatch
from fakecuda._checker.programs import checked_program
from fakecuda._checker.reporting.collector import Collector
from fakecuda._checker.tracking.allocations import MemoryTracker
from fakecuda._checker.tracking.footprints import MemoryAccess, declared_accesses
from fakecuda._checker.tracking.timeline import Timeline
from fakecuda._runtime.state import scheduler

# Smaller launches run on one host thread, so that their findings are the same every time.
_MIN_PARALLEL_THREADS = 4096

checked_count = 0  # how many launches this process has begun to check


class LaunchCheck(rt.Observer):
    def __init__(self, collector: Collector, memory: MemoryTracker, timeline: Timeline) -> None:
        self._collector, self._memory, self._timeline = collector, memory, timeline
        self._launches: dict[rt.Work, CheckedLaunch] = {}

    def starting(self, work: rt.Work) -> None:
        global checked_count
        operation = self._timeline.operations.get(work)
        if operation is None or not isinstance(work, rt.KernelLaunch):
            return
        checked_count += 1
        checked, context = checked_program(work), work.stream.context
        self._memory.adopt_heap(context)
        # A lone default stream, which most programs have, is spared the cost.
        has_other_streams = self._timeline.has_concurrent_work(operation) or len(context.streams) > 1
        keeps_footprint = operation.needs_footprint or has_other_streams or not work.stream.is_default
        # If the host is not waiting for it, a stream that is made later may race with it.
        keeps_footprint = keeps_footprint or scheduler.runs_unasked(work) or may_alias(work, checked.plan)
        watch = LaunchWatch(
            checked.tables, math.prod(work.grid), keeps_footprint or bool(work.dependent), bool(work.primary)
        )
        launch = self._launches[work] = CheckedLaunch(work, operation.call, checked, watch, self._memory)
        _name_write_targets(launch)
        operation.polls = checked.plan.polls
        work.program = checked.program
        work.options = {**(work.options or {}), "observer": watch, "one_warp": True}
        if checked.plan.has_releases or math.prod(work.grid + work.block) < _MIN_PARALLEL_THREADS:
            work.options["threads"] = 1

    def finished(self, work: rt.Work, error: rt.CudaError | None) -> None:
        operation, launch = self._timeline.operations.get(work), self._launches.pop(work, None)
        if operation is None:
            return
        if launch is None:
            operation.accesses = declared_accesses(work, self._memory)
            return
        launch.work.options = None
        operation.accesses = self._accesses(launch)
        causes = list(explain(launch, error, operation.accesses))
        if (primary := launch.work.primary) and primary in self._timeline.operations:
            causes += [[one] for one in early_reads(launch, self._timeline.operations[primary])]
        for effects in causes:
            self._collector.add_as_one(effects)

    def _accesses(self, launch: CheckedLaunch) -> list[MemoryAccess]:
        """With no footprint, they still say which allocations were read and written."""
        return [
            MemoryAccess(
                tracked,
                writes,
                np.array(runs[writes] if runs else (), np.int64).reshape(-1, 3),
                launch.program.lines_of_mark,
                launch.program.plan.marked_constants if writes else {},
            )
            for number, was_written, runs in launch.watch.usages()
            if (tracked := self._memory.by_number.get(number))
            for writes in {False, was_written}
        ]


def _name_write_targets(launch: CheckedLaunch) -> None:
    watch, arguments = launch.watch, launch.work.arguments
    variables = launch.work.kernel.module.addresses
    for target, shift in launch.program.plan.write_targets.items():
        passed = [int.from_bytes(arguments[offset : offset + 8], "little") for offset in target.parameters]
        # A pointer may stand just past the end of its allocation.
        found = [
            watch.expect_writes(address, shift) or watch.expect_writes(max(address - 1, 0), shift)
            for address in (*passed, *(variables[symbol] for symbol in target.symbols), *target.addresses)
        ]
        if target.may_be_anywhere or not any(found):
            watch.expect_writes_anywhere(shift)
