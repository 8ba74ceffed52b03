"""A kernel that reads through one parameter what it writes through another, although one is `__restrict__`."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._checker.explain.checked_launch import CheckedLaunch, Explained
from fakecuda._checker.instrument.plan import Plan
from fakecuda._checker.tracking.footprints import MemoryAccess, Runs, first_overlap
from fakecuda._ptx.ir import Space

_ADVICE = "pass arrays that do not overlap, or remove __restrict__: it lets the compiler keep and reorder what it reads"


def may_alias(work: rt.KernelLaunch, plan: Plan) -> bool:
    """Whether two of its pointers are in one allocation."""
    addresses = (int.from_bytes(work.arguments[offset : offset + 8], "little") for offset in plan.pointers)
    allocations = list(filter(None, map(rt.find, addresses)))
    return len(set(allocations)) < len(allocations)


def aliased_arguments(launch: CheckedLaunch, accesses: list[MemoryAccess]) -> Iterator[Explained]:
    plan = launch.program.plan
    if not may_alias(launch.work, plan):
        return
    written = {access.memory: access for access in accesses if access.writes}
    for read in (access for access in accesses if not access.writes and access.memory in written):
        reads, writes = _by_parameter(plan, read), _by_parameter(plan, written[read.memory])
        for reading, writing in itertools.product(reads, writes):
            source, target = plan.pointers[reading], plan.pointers[writing]
            is_promised_apart = reading != writing and (source.is_restricted or target.is_restricted)
            if is_promised_apart and (overlap := first_overlap(reads[reading], writes[writing])):
                location = launch.describe_address(Space.GLOBAL, overlap.address)
                message = (
                    f"reads {location.text} through `{source.name}` and writes it through `{target.name}`, "
                    f"although `{(source if source.is_restricted else target).name}` is __restrict__"
                )
                lines = read.lines_of(overlap.mark, "it is read here")
                lines += read.lines_of(overlap.other_mark, "it is written here")
                yield launch.finding("bad-argument", message, _ADVICE, lines, related=location.allocation_site)
                return


def _by_parameter(plan: Plan, access: MemoryAccess) -> dict[int, Runs]:
    marks: dict[int, list[int]] = {}
    for mark, site in plan.marked_sites.items():
        if site.parameter is not None:
            marks.setdefault(site.parameter, []).append(mark)
    return {parameter: access.runs[np.isin(access.runs[:, 2], own)] for parameter, own in marks.items()}
