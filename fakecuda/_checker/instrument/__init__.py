"""Adds the checker's operations to a kernel. Each module serves one check, and describes its part in the plan."""

from __future__ import annotations

from collections.abc import Callable

from fakecuda._checker.instrument import checks
from fakecuda._checker.instrument.accesses import watch_accesses
from fakecuda._checker.instrument.arrays import give_windows
from fakecuda._checker.instrument.asynchrony import watch_asynchrony
from fakecuda._checker.instrument.barriers import watch_barriers
from fakecuda._checker.instrument.collectives import watch_collectives
from fakecuda._checker.instrument.definedness import assign_slots, track_definedness
from fakecuda._checker.instrument.endless_loops import stop_endless_loops
from fakecuda._checker.instrument.hopper import watch_products_and_maps
from fakecuda._checker.instrument.lines import find_stand_ins
from fakecuda._checker.instrument.plan import Plan
from fakecuda._checker.instrument.pointers import find_write_targets
from fakecuda._checker.instrument.replicas import Replicas, find_replicas
from fakecuda._checker.instrument.speculation import Use, find_speculations
from fakecuda._checker.instrument.tainted_branches import find_tainted_branches
from fakecuda._checker.instrument.textures import watch_textures
from fakecuda._compile.images.triton import is_from_triton
from fakecuda._ptx.ir import Kernel, Preset


def instrument(plan: Plan, text_of: Callable[[str], str], kernel: Kernel) -> None:
    plan.routines = kernel.routines
    plan.maps_shared = plan.has_releases = kernel.maps_shared
    plan.uses_grid_barrier = any(one.preset is Preset.WORKSPACE_ADDRESS for op in kernel.ops() for one in op.sources)
    plan.stand_ins = find_stand_ins(kernel, text_of)
    plan.write_targets = find_write_targets(kernel)
    branches, speculations = find_tainted_branches(kernel), find_speculations(kernel)
    plan.is_triton = is_from_triton(kernel.main.function.unit.text)
    replicas = find_replicas(kernel) if plan.is_triton else Replicas({}, [])
    speculations |= {load: [Use(load, guard)] for load, guard in replicas.guards.items()}
    assign_slots(plan, kernel, branches)
    stop_endless_loops(kernel)
    give_windows(plan, kernel)
    watch_barriers(plan, kernel)
    watch_collectives(plan, kernel)
    track_definedness(plan, kernel, branches)
    watch_products_and_maps(plan, kernel)
    watch_asynchrony(plan, kernel)
    watch_textures(plan, kernel)
    watch_accesses(plan, kernel, speculations)  # last, since nothing may come between an access and its wrapper
    kernel.main.blocks[0].ops[:0] = [checks.StartKernel(), *replicas.prologue]
