"""Turns what the handlers saw in a launch into findings. Each module words those of one family."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from fakecuda import _runtime as rt
from fakecuda._checker.explain import addresses, endings, libraries, races, undefined, warps
from fakecuda._checker.explain.checked_launch import Explained, Scene, Sighting
from fakecuda._checker.shadow.state import Problem
from fakecuda._checker.tracking.footprints import Touch

_EXPLAINERS: dict[int, Callable[[Scene, Sighting], Explained | None]] = {
    Problem.STRAY_GLOBAL: addresses.stray_global,
    Problem.STRAY_SHARED: addresses.stray_shared,
    Problem.STRAY_LOCAL: addresses.stray_local,
    Problem.BAD_FREE: addresses.bad_free,
    Problem.MISALIGNED: addresses.misaligned,
    Problem.UNDEFINED_DECISION: undefined.use,
    Problem.UNDEFINED_ADDRESS: undefined.use,
    Problem.UNDEFINED_RESULT: undefined.use,
    Problem.UNDEFINED_OUTPUT: undefined.use,
    Problem.SHARED_RACE: races.race,
    Problem.GLOBAL_RACE: races.race,
    Problem.DIFFERENT_BARRIERS: warps.different_barriers,
    Problem.SKIPPED_BARRIER: warps.skipped_barrier,
    Problem.SKIPPED_MEETING: warps.skipped_meeting,
    Problem.ABSENT_FROM_MASK: warps.absent_from_mask,
    Problem.DIFFERENT_MASKS: warps.different_masks,
}


def explain(scene: Scene, error: rt.CudaError | None, touches: list[Touch]) -> Iterator[Explained]:
    sightings = races.without_echoes(scene, [seen for seen in _merged(scene) if not libraries.is_internal(scene, seen)])
    yield from filter(None, (_EXPLAINERS[seen.problem](scene, seen) for seen in sightings))
    yield from endings.explain_ending(scene, error, sightings, touches)


def _merged(scene: Scene) -> list[Sighting]:
    """One for each problem and pair of lines: that of the first thread, with the count of all."""
    merged: dict[tuple[int, int, int], Sighting] = {}
    sites = scene.checked.plan.sites
    for one in sorted(races.without_lone_flags(scene.sightings(*_EXPLAINERS)), key=lambda one: one.block):
        key = one.problem, sites[one.site].place, sites[one.other_site].place
        merged[key] = merged[key]._replace(count=merged[key].count + one.count) if key in merged else one
    return list(merged.values())
