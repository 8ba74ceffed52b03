"""Uses of a value that nothing has written, or that a shuffle took from an absent lane."""

from __future__ import annotations

from fakecuda._checker.explain.checked_launch import Explained, Scene, Sighting, Spot
from fakecuda._checker.shadow.state import Problem
from fakecuda._ptx.ir import Space

_USES: dict[int, tuple[str, str]] = {
    Problem.UNDEFINED_DECISION: ("branches on", "branches on it"),
    Problem.UNDEFINED_ADDRESS: ("computes an address from", "uses it in an address"),
    Problem.UNDEFINED_RESULT: ("stores a result computed from", "stores the result"),
    Problem.UNDEFINED_OUTPUT: ("prints a value that comes from", "prints it"),
}
_ADVICE: dict[int, str] = {
    Space.GLOBAL: "copy data to the allocation or memset it first; Out() and empty() leave it as it was",
    Space.SHARED: "shared memory starts as junk: write each element that is read, then __syncthreads()",
    Space.LOCAL: "initialise the array, as in `int counts[10] = {0};`",
}


def use(scene: Scene, seen: Sighting) -> Explained:
    (action, note), source = _USES[seen.problem], scene.site(seen.other_site)
    lines, origin = scene.lines(seen, note), scene.watch.origin(seen.other_site)
    detours = [one.site for one in scene.sightings(Problem.UNDEFINED_DETOUR) if one.other_site == seen.other_site]
    steered = scene.checked.lines(scene.site(detours[0]), "it is used here") if detours else []
    if source.op and source.op.kind == "shuffle" and origin:
        mask, lane, partner = origin[1] >> 16, origin[1] >> 8 & 255, origin[1] & 255
        why = "has exited or does not exist" if mask >> partner & 1 else f"is not in the mask {mask:#010x}"
        causes = scene.checked.lines(source, f"lane {lane} reads from lane {partner}, which {why}")
        advice = "use the shuffled value only where its source lane takes part, or let the whole warp take part"
        message = f"{action} a value that was shuffled from a lane which did not take part"
        return scene.finding("warp-mask", message, advice, causes + lines, seen, causes=steered)
    if origin is None:
        spot, advice = Spot("a variable", []), "give the variable a value on every path"
    else:
        spot, advice = scene.spot(*origin), _ADVICE[origin[0]]
    causes = scene.checked.lines(source, "the value is read here") + steered
    message = f"{action} {spot.text}, which was never initialised"
    # The origin is no culprit: in a reduction, each step would be a finding.
    return scene.finding("uninitialized-read", message, advice, lines, seen, causes=causes, related=spot.birthplace)
