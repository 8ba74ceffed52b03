"""What Thrust's and CUB's own kernels do with their own state, which their user can neither cause nor mend.

They race harmlessly on scratch slots, compute on a tile's unused end, and order tiles by flags with no fence.
"""

from __future__ import annotations

from fakecuda._checker.explain.checked_launch import Scene, Sighting
from fakecuda._checker.shadow.state import Problem
from fakecuda._compile.locations.library_files import is_library_file
from fakecuda._ptx.ir import Space

_NAMESPACES = ("_ZN6thrust", "_ZN3cub")
_UNDEFINED_USES = (Problem.UNDEFINED_DECISION, Problem.UNDEFINED_ADDRESS, Problem.UNDEFINED_RESULT)


def is_internal(scene: Scene, seen: Sighting) -> bool:
    if not (scene.launch.name.startswith(_NAMESPACES) and _is_about_own_state(scene, seen)):
        return False
    return all(is_library_file(line.file) for line in scene.lines(seen, "") + scene.other_lines(seen, ""))


def _is_about_own_state(scene: Scene, seen: Sighting) -> bool:
    if seen.problem in _UNDEFINED_USES:
        origin = scene.watch.origin(seen.other_site)
        return origin is None or origin[0] != Space.GLOBAL
    if seen.problem == Problem.GLOBAL_RACE:
        return scene.checked.plan.polls and seen.block != seen.other_block
    return seen.problem == Problem.SHARED_RACE
