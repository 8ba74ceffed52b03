"""Launches that did not run to their end: deadlocks, and faults that no handler of ours saw coming."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator

from fakecuda import _executor
from fakecuda import _runtime as rt
from fakecuda._checker.explain.checked_launch import Explained, Scene, Sighting
from fakecuda._checker.explain.warps import MATCH_MASK
from fakecuda._checker.reporting.findings import Location, plural
from fakecuda._checker.shadow.state import Problem
from fakecuda._checker.tracking.footprints import Touch
from fakecuda._executor import FaultKind, Position, Status

_KIND_OF_FAULT = {FaultKind.ILLEGAL_ADDRESS: "out-of-bounds", FaultKind.MISALIGNED_ADDRESS: "misaligned"}
_ENDING_PROBLEMS = (Problem.STRAY_GLOBAL, Problem.STRAY_SHARED, Problem.STRAY_LOCAL, Problem.MISALIGNED)
_FOR_WARP, _POLLING, _RUNNING = "waiting for its warp", "polling", "running"
_RELEASE = "release each lock on every path, and wait only for threads that can be running"
_MOST_WAITS = 4
_LAST_LOOK = 0.1  # seconds


def explain_ending(
    scene: Scene, error: rt.CudaError | None, sightings: list[Sighting], touches: list[Touch]
) -> Iterator[Explained]:
    execution = scene.launch.execution
    fault = execution.fault if execution else None
    if execution is None:
        return
    if fault is not None and fault.kind in _KIND_OF_FAULT:
        if not any(seen.problem in _ENDING_PROBLEMS for seen in sightings):
            advice = "check how the pointer and the index are computed"
            yield scene.finding(
                _KIND_OF_FAULT[fault.kind], f"fails with {fault.detail}", advice, _lines_of_fault(scene, fault)
            )
    elif fault is not None and fault.kind is FaultKind.DEADLOCK and "loop" in fault.detail:
        advice = "the compiler reads a plain variable only once: declare the flag volatile, or read it with an atomic"
        yield scene.finding("deadlock", f"never ends: it is in {fault.detail}", advice, _lines_of_fault(scene, fault))
    elif (error is not None and error.detail.startswith("deadlock")) or _is_abandoned_stuck(scene, error, touches):
        yield from _deadlock(scene, execution)
    elif error is not None and error.code is rt.Code.LAUNCH_TIMEOUT:
        yield from _endless_wait(scene, execution.positions())


def _lines_of_fault(scene: Scene, fault: _executor.Fault) -> list[Location]:
    note = f"block {fault.block}, thread {fault.thread} is here"
    return scene.checked.lines_at(fault.site, note) if fault.site else []


def _is_abandoned_stuck(scene: Scene, error: rt.CudaError | None, touches: list[Touch]) -> bool:
    """The program ended without waiting for a kernel that polls memory which only a kernel could have written."""
    launch = scene.launch
    if error is not None or not launch.cancelled or any(touch.memory.kind is not rt.Kind.DEVICE for touch in touches):
        return False
    return (
        scene.checked.plan.polls and launch.execution is not None and launch.execution.run(_LAST_LOOK) is Status.STUCK
    )


def _waits(scene: Scene, positions: list[Position]) -> list[Location]:
    source_map = scene.launch.kernel.module.source_map
    by_line: defaultdict[object, list[Position]] = defaultdict(list)
    for position in sorted(positions, key=lambda position: position[:2]):
        by_line[position.site and source_map.locate(position.site), position.state].append(position)
    lines = []
    for first, *rest in list(by_line.values())[:_MOST_WAITS]:
        others = first.count - 1 + sum(position.count for position in rest)
        who = f"block {first.block}, thread {first.thread}" + (
            f" and {plural(others, 'more thread')} are" if others else " is"
        )
        lines += scene.checked.lines_at(first.site, f"{who} {first.state}") if first.site else []
        for line in _conditions(scene, first) if first.state in (_POLLING, _RUNNING) else ():
            lines += [line] * all(line[:2] != known[:2] for known in lines)
    return lines


def _conditions(scene: Scene, position: Position) -> list[Location]:
    """A thread that polls stands at the start of its loop, which may be far from what it waits for."""
    plan = scene.checked.plan
    around = [wait for wait in plan.waits if position.site in wait.positions]
    return [
        line
        for wait in sorted(around, key=lambda wait: len(wait.ops))[:1]
        for ops, note in ((wait.reads, "the loop reads this again and again"), (wait.exits, "the loop would end here"))
        for op in ops[:1]
        for line in scene.checked.lines(plan.site_of(op), note)[:1]
    ]


def _endless_wait(scene: Scene, positions: list[Position]) -> Iterator[Explained]:
    """A wait that counts its turns never stands still, so only the watchdog ends it."""
    waits = {position for wait in scene.checked.plan.waits for position in wait.positions}
    moving = {position.site for position in positions if position.state in (_POLLING, _RUNNING)}
    if moving and moving <= waits:
        message = "was still waiting for memory to change when its time ran out"
        yield scene.finding("deadlock", message, _RELEASE, _waits(scene, positions))


def _deadlock(scene: Scene, execution: _executor.Launch) -> Iterator[Explained]:
    positions = execution.positions()
    states, lines = {position.state for position in positions}, _waits(scene, positions)
    if _POLLING in states:
        message = "never ends: its threads wait for memory that nothing can write any more"
        advice = _RELEASE
        if len({position.block for position in positions}) + execution.blocks_done < math.prod(scene.launch.grid):
            advice += "; not all blocks of this grid fit on the device at once"
    else:
        message, advice = (
            "never ends: its threads wait for one another",
            "let all threads that a barrier or a mask names reach it",
        )
    yield scene.finding("deadlock", message, advice, lines)
    if _FOR_WARP in states and _POLLING not in states:
        lines = _waits(scene, [position for position in positions if position.state == _FOR_WARP])
        yield scene.finding("warp-mask", "has a mask name lanes that never make the call", MATCH_MASK, lines)
