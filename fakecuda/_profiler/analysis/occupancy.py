"""How full a launch can keep a multiprocessor, and what stops it from being fuller."""

from __future__ import annotations

import math

from fakecuda import _runtime as rt
from fakecuda._profiler.counters import WARP, Occupancy


def occupancy_of(launch: rt.KernelLaunch) -> Occupancy:
    kernel, threads = launch.kernel, math.prod(launch.block)
    allowed = kernel.occupancy(threads, launch.dynamic_shared)
    # Of equal limits the first is named, since relieving a later one alone would change nothing.
    limits = {
        "threads": allowed.by_threads,
        "blocks": allowed.by_blocks,
        "registers": allowed.by_registers,
        "shared memory": allowed.by_shared_memory,
    }
    if allowed.by_barriers < allowed.by_blocks:
        limits["barriers"] = allowed.by_barriers
    blocks = max(allowed.blocks, 1)
    return Occupancy(
        share=blocks * math.ceil(threads / WARP) * WARP / kernel.profile["MAX_THREADS_PER_MULTIPROCESSOR"],
        blocks=blocks,
        limited_by=min(limits, key=limits.__getitem__),
        limits=limits,
        registers=kernel.registers,
        registers_are_estimated=all(kernel.name not in image.kernels for image in kernel.module.images),
        shared_bytes=kernel.shared_bytes + launch.dynamic_shared,
    )
