"""Threads that disagree about a barrier or a warp's mask."""

from __future__ import annotations

import re
from collections.abc import Sequence

from fakecuda._checker.explain.checked_launch import CheckedLaunch, Explained, Report
from fakecuda._checker.kernel_source import returns_before
from fakecuda._checker.places import CALLED
from fakecuda._checker.reporting.findings import Location
from fakecuda._checker.shadow.state import Problem
from fakecuda._compile.locations.library_files import is_library_file
from fakecuda._ptx.ir import Op

_UNIFORM_BARRIERS = (
    "move __syncthreads() out of the condition or loop, so that every thread of the block reaches it equally often"
)
MATCH_MASK = "name in the mask exactly the lanes that make the call; __ballot_sync() before the branch gives them"


def _is_assembly(lines: list[Location]) -> bool:
    """PTX lets whole warps go their own ways; it is C++ that forbids it."""
    return any(re.search(r"\bbar(rier)?\.|\basm\b", line.text) for line in lines)


def _frames(op: Op | None) -> Sequence[tuple[str, int]]:
    return op.statement.site.frames if op and op.statement else ()


def _may_have_returned(launch: CheckedLaunch, report: Report) -> bool:
    """A barrier does not wait for a thread that has returned, and in PTX a `return` looks just like skipping it.

    The source tells whether there is a `return` on the way, and the thread's last store may show that it got past it.
    """
    plan, source_map = launch.program.plan, launch.work.kernel.module.source_map
    skipped, store = launch.site(report.site), launch.site(report.detail)
    assert skipped.op is not None
    if not _frames(skipped.op):
        return True
    callers = plan.calls_towards(skipped.op)
    frames = [frame for op in (skipped.op, *callers) for frame in _frames(op) if not is_library_file(frame[0])]
    returns = [returns_before(file, source_map.text_of(file), line) for file, line in frames]
    if not returns or None in returns:
        return True
    *in_helpers, in_kernel = filter(None, returns)
    if callers or store.op is None or plan.calls_of(store.op) or not _frames(store.op):
        return any(one.last_line for one in (*in_helpers, in_kernel))
    store_line, comes_before = _frames(store.op)[-1][1], plan.leads_to(store, skipped)
    # The compiler may merge a store that comes just before a `return` with one at the kernel's end.
    if in_kernel.last_line and not (store_line > in_kernel.last_line and (in_kernel.are_bare or comes_before)):
        return True
    went_on = store_line > frames[-1][1] and plan.leads_to(skipped, store) and not comes_before
    return any(one.last_line for one in in_helpers) and not went_on


def different_barriers(launch: CheckedLaunch, report: Report) -> Explained | None:
    here, there = launch.lines(report, "waits here"), launch.other_lines(report, "waits here")
    here += launch.program.lines(launch.site(report.address), CALLED)
    there += launch.program.lines(launch.site(report.detail), CALLED)
    if _is_assembly(here + there) and report.thread // 32 != report.other_thread // 32:
        return None
    message = "has threads of one block wait at different __syncthreads()"
    return launch.finding("barrier-divergence", message, _UNIFORM_BARRIERS, here + there, report)


def skipped_barrier(launch: CheckedLaunch, report: Report) -> Explained | None:
    lines = launch.lines(report, "never gets here")
    if _is_assembly(lines) or _may_have_returned(launch, report) or any(launch.reports(Problem.DIFFERENT_BARRIERS)):
        return None
    message = "has threads skip a __syncthreads() at which others wait"
    return launch.finding("barrier-divergence", message, _UNIFORM_BARRIERS, lines, report)


def skipped_collective(launch: CheckedLaunch, report: Report) -> Explained | None:
    """A mask may name lanes that have nothing left to do, but not lanes that go on with the code after the call."""
    plan, collective, store = launch.program.plan, launch.site(report.site), launch.site(report.detail)
    if not plan.leads_to(collective, store) or plan.leads_to(store, collective) or _may_have_returned(launch, report):
        return None
    message = f"has the mask {report.address:#010x} name lane {report.thread % 32}, which skips the call"
    after = launch.program.lines(store, "it goes on here")
    return launch.finding("warp-mask", message, MATCH_MASK, launch.lines(report, "skips this"), report, causes=after)


def absent_from_mask(launch: CheckedLaunch, report: Report) -> Explained:
    message = (
        f"has lane {report.thread % 32} call a warp operation with the mask {report.detail:#010x}, which leaves it out"
    )
    return launch.finding("warp-mask", message, MATCH_MASK, launch.lines(report, "calls it here"), report)


def different_masks(launch: CheckedLaunch, report: Report) -> Explained:
    message = (
        f"has lane {report.thread % 32} name lane {report.other_thread % 32} in the mask {report.detail:#010x}, "
        f"while that lane passes {report.address:#010x}"
    )
    return launch.finding("warp-mask", message, MATCH_MASK, launch.lines(report, "calls it here"), report)
