"""Launches that did not run to their end: deadlocks, and faults that no handler reported first."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator

from fakecuda import _executor
from fakecuda import _runtime as rt
from fakecuda._checker.explain.asynchrony import KEEP_BLOCK
from fakecuda._checker.explain.checked_launch import CheckedLaunch, Explained, Report
from fakecuda._checker.explain.warps import MATCH_MASK
from fakecuda._checker.reporting.findings import Location, plural
from fakecuda._checker.shadow.state import Problem
from fakecuda._checker.tracking.footprints import MemoryAccess
from fakecuda._executor import FaultKind, Position, Status

_KIND_OF_FAULT = {FaultKind.ILLEGAL_ADDRESS: "out-of-bounds", FaultKind.MISALIGNED_ADDRESS: "misaligned"}
_ENDING_PROBLEMS = (Problem.INVALID_GLOBAL, Problem.INVALID_SHARED, Problem.INVALID_LOCAL, Problem.MISALIGNED)
_FOR_WARP, _POLLING, _RUNNING = "waiting for its warp", "polling", "running"
_RELEASE = "release each lock on every path, and wait only for threads that can be running"
_COOPERATE = "grid.sync() needs a cooperative launch: use cudaLaunchCooperativeKernel, or split the kernel into two"
_MAX_WAITS = 4
_LAST_LOOK = 0.1  # seconds


def explain_ending(
    launch: CheckedLaunch, error: rt.CudaError | None, reports: list[Report], accesses: list[MemoryAccess]
) -> Iterator[Explained]:
    execution = launch.work.execution
    fault = execution.fault if execution else None
    if execution is None:
        return
    if fault is not None and fault.kind in _KIND_OF_FAULT:
        if not any(report.problem in _ENDING_PROBLEMS for report in reports):
            advice = "check how the pointer and the index are computed"
            yield launch.finding(
                _KIND_OF_FAULT[fault.kind], f"fails with {fault.detail}", advice, _lines_of_fault(launch, fault)
            )
    elif fault is not None and _lacks_grid_barrier(launch, fault):
        message = "synchronises its grid, and the launch is not a cooperative one"
        yield launch.finding("bad-launch", message, _COOPERATE, _lines_of_fault(launch, fault))
    elif fault is not None and "exited" in fault.detail:
        message = f"makes {fault.detail.rstrip(',')}"
        yield launch.finding("block-lifetime", message, KEEP_BLOCK, _lines_of_fault(launch, fault))
    elif fault is not None and fault.kind is FaultKind.DEADLOCK and "loop" in fault.detail:
        advice = "the compiler reads a plain variable only once: declare the flag volatile, or read it with an atomic"
        yield launch.finding("deadlock", f"never ends: it is in {fault.detail}", advice, _lines_of_fault(launch, fault))
    elif (error is not None and error.detail.startswith("deadlock")) or _is_abandoned_stuck(launch, error, accesses):
        yield from _deadlock(launch, execution)
    elif error is not None and error.code is rt.Code.LAUNCH_TIMEOUT:
        yield from _endless_wait(launch, execution.positions())


def _lacks_grid_barrier(launch: CheckedLaunch, fault: _executor.Fault) -> bool:
    """The header of cooperative groups traps then."""
    if launch.work.stream.has_grid_barrier or not launch.program.plan.uses_grid_barrier or fault.site is None:
        return False
    return fault.kind is FaultKind.TRAP and any("cooperative_groups" in frame.file for frame in fault.site.frames)


def _lines_of_fault(launch: CheckedLaunch, fault: _executor.Fault) -> list[Location]:
    note = f"block {fault.block}, thread {fault.thread} is here"
    return launch.program.lines_at(fault.site, note) if fault.site else []


def _is_abandoned_stuck(launch: CheckedLaunch, error: rt.CudaError | None, accesses: list[MemoryAccess]) -> bool:
    """The program ended without waiting for a kernel that polls memory which only a kernel could have written."""
    work = launch.work
    if error is not None or not work.cancelled or any(access.memory.kind is not rt.Kind.DEVICE for access in accesses):
        return False
    return launch.program.plan.polls and work.execution is not None and work.execution.run(_LAST_LOOK) is Status.STUCK


def _waits(launch: CheckedLaunch, positions: list[Position]) -> list[Location]:
    source_map = launch.work.kernel.module.source_map
    by_line: defaultdict[object, list[Position]] = defaultdict(list)
    for position in sorted(positions, key=lambda position: position[:2]):
        by_line[position.site and source_map.locate(position.site), position.state].append(position)
    lines = []
    for first, *rest in list(by_line.values())[:_MAX_WAITS]:
        others = first.count - 1 + sum(position.count for position in rest)
        who = f"block {first.block}, thread {first.thread}" + (
            f" and {plural(others, 'more thread')} are" if others else " is"
        )
        lines += launch.program.lines_at(first.site, f"{who} {first.state}") if first.site else []
        for line in _conditions(launch, first) if first.state in (_POLLING, _RUNNING) else ():
            lines += [line] * all(line[:2] != known[:2] for known in lines)
    return lines


def _conditions(launch: CheckedLaunch, position: Position) -> list[Location]:
    """A thread that polls stands at the start of its loop, which may be far from what it waits for."""
    plan = launch.program.plan
    around = [wait for wait in plan.waits if position.site in wait.positions]
    return [
        line
        for wait in sorted(around, key=lambda wait: len(wait.ops))[:1]
        for ops, note in ((wait.reads, "the loop reads this again and again"), (wait.exits, "the loop would end here"))
        for op in ops[:1]
        for line in launch.program.lines(plan.site_of(op), note)[:1]
    ]


def _endless_wait(launch: CheckedLaunch, positions: list[Position]) -> Iterator[Explained]:
    """A polling loop that counts its iterations keeps changing its registers, so only the watchdog ends it."""
    waits = {position for wait in launch.program.plan.waits for position in wait.positions}
    moving = {position.site for position in positions if position.state in (_POLLING, _RUNNING)}
    if moving and moving <= waits:
        message = "was still waiting for memory to change when its time ran out"
        yield launch.finding("deadlock", message, _RELEASE, _waits(launch, positions))


def _deadlock(launch: CheckedLaunch, execution: _executor.Launch) -> Iterator[Explained]:
    positions = execution.positions()
    states, lines = {position.state for position in positions}, _waits(launch, positions)
    if _POLLING in states:
        message = "never ends: its threads wait for memory that nothing can write any more"
        advice = _RELEASE
        if len({position.block for position in positions}) + execution.blocks_done < math.prod(launch.work.grid):
            advice += "; not all blocks of this grid fit on the device at once"
    else:
        message, advice = (
            "never ends: its threads wait for one another",
            "let all threads that a barrier or a mask names reach it",
        )
    yield launch.finding("deadlock", message, advice, lines)
    if _FOR_WARP in states and _POLLING not in states:
        lines = _waits(launch, [position for position in positions if position.state == _FOR_WARP])
        yield launch.finding("warp-mask", "has a mask name lanes that never make the call", MATCH_MASK, lines)
