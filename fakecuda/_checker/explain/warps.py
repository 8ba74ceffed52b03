"""Threads that disagree about a barrier or a warp's mask."""

from __future__ import annotations

import re
from collections.abc import Sequence

from fakecuda._checker.explain.checked_launch import Explained, Scene, Sighting
from fakecuda._checker.kernel_source import returns_before
from fakecuda._checker.programs import CALLED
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


def _may_have_returned(scene: Scene, seen: Sighting) -> bool:
    """Nothing waits for a thread that has returned, and in PTX that looks just like skipping the rest.

    The source tells whether there is a `return` on the way, and the thread's last store may show that it got past it.
    """
    plan, source_map = scene.checked.plan, scene.launch.kernel.module.source_map
    skipped, store = scene.site(seen.site), scene.site(seen.detail)
    assert skipped.op is not None
    if not _frames(skipped.op):
        return True
    callers = plan.calls_towards(skipped.op)
    frames = [frame for op in (skipped.op, *callers) for frame in _frames(op) if not is_library_file(frame[0])]
    returns = [returns_before(source_map.text_of(file), line) for file, line in frames]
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


def different_barriers(scene: Scene, seen: Sighting) -> Explained | None:
    here, there = scene.lines(seen, "waits here"), scene.other_lines(seen, "waits here")
    here += scene.checked.lines(scene.site(seen.address), CALLED)
    there += scene.checked.lines(scene.site(seen.detail), CALLED)
    if _is_assembly(here + there) and seen.thread // 32 != seen.other_thread // 32:
        return None
    message = "has threads of one block wait at different __syncthreads()"
    return scene.finding("barrier-divergence", message, _UNIFORM_BARRIERS, here + there, seen)


def skipped_barrier(scene: Scene, seen: Sighting) -> Explained | None:
    lines = scene.lines(seen, "never gets here")
    if _is_assembly(lines) or _may_have_returned(scene, seen) or any(scene.sightings(Problem.DIFFERENT_BARRIERS)):
        return None
    message = "has threads skip a __syncthreads() at which others wait"
    return scene.finding("barrier-divergence", message, _UNIFORM_BARRIERS, lines, seen)


def skipped_meeting(scene: Scene, seen: Sighting) -> Explained | None:
    """A mask may name lanes that have nothing left to do, but not lanes that go on with the code after the call."""
    plan, meeting, store = scene.checked.plan, scene.site(seen.site), scene.site(seen.detail)
    if not plan.leads_to(meeting, store) or plan.leads_to(store, meeting) or _may_have_returned(scene, seen):
        return None
    message = f"has the mask {seen.address:#010x} name lane {seen.thread % 32}, which skips the call"
    after = scene.checked.lines(store, "it goes on here")
    return scene.finding("warp-mask", message, MATCH_MASK, scene.lines(seen, "skips this"), seen, causes=after)


def absent_from_mask(scene: Scene, seen: Sighting) -> Explained:
    message = (
        f"has lane {seen.thread % 32} call a warp operation with the mask {seen.detail:#010x}, which leaves it out"
    )
    return scene.finding("warp-mask", message, MATCH_MASK, scene.lines(seen, "calls it here"), seen)


def different_masks(scene: Scene, seen: Sighting) -> Explained:
    message = (
        f"has lane {seen.thread % 32} name lane {seen.other_thread % 32} in the mask {seen.detail:#010x}, "
        f"while that lane passes {seen.address:#010x}"
    )
    return scene.finding("warp-mask", message, MATCH_MASK, scene.lines(seen, "calls it here"), seen)
