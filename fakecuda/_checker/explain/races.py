"""Races between the threads of a launch."""

from __future__ import annotations

from fakecuda._checker.explain.checked_launch import Explained, Scene, Sighting, verb
from fakecuda._checker.shadow.state import Mode, Problem
from fakecuda._ptx.ir import Space


def without_echoes(scene: Scene, sightings: list[Sighting]) -> list[Sighting]:
    """One missing barrier makes many pairs of lines race. A pair is left out if others show both of its lines."""
    kept: list[Sighting] = []
    shown: set[tuple[int, int]] = set()
    for seen in sightings:
        lines = {(seen.problem, scene.site(site).place) for site in (seen.site, seen.other_site)}
        if seen.problem not in (Problem.SHARED_RACE, Problem.GLOBAL_RACE) or not lines <= shown:
            kept.append(seen)
            shown |= lines
    return kept


def without_lone_flags(sightings: list[Sighting]) -> list[Sighting]:
    """A flag that is waited for needs its fence only for the sake of other data, which then shows a race as well."""
    races = [seen for seen in sightings if seen.problem in (Problem.SHARED_RACE, Problem.GLOBAL_RACE)]
    if all(set(divmod(seen.detail, 256)) == {Mode.POLLING_READ, Mode.VOLATILE_WRITE} for seen in races):
        return [seen for seen in sightings if seen not in races]
    return sightings


def race(scene: Scene, seen: Sighting) -> Explained:
    mode, other_mode = divmod(seen.detail, 256)
    is_shared = seen.problem == Problem.SHARED_RACE
    spot = scene.spot(Space.SHARED if is_shared else Space.GLOBAL, seen.address)
    if seen.block != seen.other_block:
        rivals = "threads of different blocks"
        advice = "give each block its own elements, use an atomic, or split the work into two launches"
        if scene.checked.plan.polls or scene.checked.plan.has_releases:
            advice = "put __threadfence() between writing the data and setting the flag or releasing the lock"
        if {mode, other_mode} == {Mode.PLAIN_READ, Mode.ATOMIC} and not scene.checked.plan.has_releases:
            advice = (
                "read the result in a later launch; or, if an old value will do, read it through a volatile pointer"
            )
        if min(mode, other_mode) >= Mode.ATOMIC:
            advice = "an atomic with the suffix _block is atomic only within its block: drop the suffix"
    elif seen.thread // 32 != seen.other_thread // 32:
        rivals = "threads of different warps"
        advice = "put __syncthreads() between the two accesses, or use an atomic if both update the value"
    else:
        rivals = "two lanes of a warp"
        advice = "lanes do not run in lockstep: put __syncwarp() between the two accesses, or use an atomic"
    lines = scene.lines(seen, f"{verb(mode)} it") + scene.other_lines(seen, f"{verb(other_mode)} it")
    message = f"has {rivals} race on {spot.text}"
    return scene.finding(
        "shared-race" if is_shared else "global-race", message, advice, lines, seen, related=spot.birthplace
    )
