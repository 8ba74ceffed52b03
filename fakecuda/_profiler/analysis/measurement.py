"""Turns a finished launch's raw counters into what the profile says about it."""

from __future__ import annotations

from dataclasses import replace
from weakref import WeakKeyDictionary

from fakecuda import _runtime as rt
from fakecuda._compile.images.symbols import readable_name
from fakecuda._profiler.analysis.advice import advise
from fakecuda._profiler.analysis.devices import Device
from fakecuda._profiler.analysis.kernels import Rows, probed
from fakecuda._profiler.analysis.occupancy import occupancy_of
from fakecuda._profiler.counters import Launch, sums
from fakecuda._profiler.probes.counting import Field

_MAX_KEPT = 256  # for each kernel

# Launches in a loop mostly have equal counters. Sharing one result among them keeps a long profile small and quick.
_kept: WeakKeyDictionary[rt.Kernel, dict[object, Launch]] = WeakKeyDictionary()


def measure(work: rt.KernelLaunch, rows: Rows, completed: bool) -> Launch:
    counts = rows[:, : Field.NEGATED_START].tobytes()
    key = work.grid, work.block, work.dynamic_shared, work.kernel.profile, completed, counts
    kept = _kept.setdefault(work.kernel, {})
    launch = kept[key] = kept.get(key) or _describe(work, rows, completed)
    if len(kept) > _MAX_KEPT:
        kept.clear()
    return launch


def _describe(work: rt.KernelLaunch, rows: Rows, completed: bool) -> Launch:
    kernel, device = probed(work.kernel), Device.of(work.kernel.profile)
    lines = tuple(kernel.lines(rows))
    launch = Launch(
        kernel=readable_name(work.name),
        symbol=work.name,
        grid=tuple(map(int, work.grid)),
        block=tuple(map(int, work.block)),
        device=device.name,
        completed=completed,
        occupancy=occupancy_of(work),
        lines=lines,
        advice=(),
        listing=kernel.listing,
        footprint_bytes=sum(end - start for ranges in kernel.ranges(rows) for start, end in ranges),
        **sums(lines),
    )
    advice = tuple(advise(launch, list(kernel.traffic(rows)), device))
    return replace(launch, advice=advice, estimated_seconds=device.least_seconds(launch))
