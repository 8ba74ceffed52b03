"""The speeds of a card, and the model that turns counters into an estimate of time."""

from __future__ import annotations

import math
from typing import NamedTuple

from fakecuda._hardware import DeviceProfile, profile_named
from fakecuda._profiler.counters import SECTOR_BYTES, WARP, Counters, Launch

_CACHE_BYTES_A_CYCLE = 64  # from a multiprocessor's L1
_WARP_SCHEDULERS = 4


class Device(NamedTuple):
    name: str
    multiprocessors: int
    flops_per_second: float
    double_flops_per_second: float
    bytes_per_second: float
    copy_engines: int
    cores: int = 128  # of a multiprocessor

    @classmethod
    def of(cls, profile: DeviceProfile) -> Device:
        if profile is profile_named("default"):  # it has an H100's limits, and too few multiprocessors to model
            profile = profile_named("h100")
        multiprocessors = profile["MULTIPROCESSOR_COUNT"]
        flops = 2e3 * profile["CLOCK_RATE"] * profile.cores_per_multiprocessor * multiprocessors
        bandwidth = 2e3 * profile["MEMORY_CLOCK_RATE"] * profile["GLOBAL_MEMORY_BUS_WIDTH"] / 8
        double_flops = flops / profile["SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO"]
        engines, cores = profile["ASYNC_ENGINE_COUNT"], profile.cores_per_multiprocessor
        return cls(profile.name, multiprocessors, flops, double_flops, bandwidth, engines, cores)

    @property
    def cycle_seconds(self) -> float:
        """For work that takes one cycle of one multiprocessor, when they all share it."""
        return 2 * self.cores / self.flops_per_second

    def memory_seconds(self, launch: Launch) -> float:
        """As if the caches served every access but the first."""
        moved = SECTOR_BYTES * launch.global_sectors
        return (min(moved, launch.footprint_bytes or moved) + launch.bulk_bytes) / self.bytes_per_second

    def cache_seconds(self, counters: Counters) -> float:
        """A sector that is mostly wasted is in a line of its own, which takes a whole cycle."""
        used = counters.global_load_bytes + counters.global_store_bytes + counters.global_atomic_bytes
        cycles = counters.global_sectors - used / SECTOR_BYTES + used / _CACHE_BYTES_A_CYCLE
        return self.cycle_seconds * max(cycles, counters.global_requests) + self.local_seconds(counters)

    def local_seconds(self, counters: Counters) -> float:
        moved = SECTOR_BYTES * (counters.local_load_sectors + counters.local_store_sectors)
        return self.cycle_seconds * moved / _CACHE_BYTES_A_CYCLE

    def instruction_seconds(self, counters: Counters) -> float:
        return self.cycle_seconds * counters.instructions / min(_WARP_SCHEDULERS, 2 * self.cores / WARP)

    def arithmetic_seconds(self, counters: Counters) -> float:
        others = counters.flops - counters.double_flops
        return max(others / self.flops_per_second, counters.double_flops / self.double_flops_per_second)

    def roofs(self, launch: Launch) -> dict[str, float]:
        """The seconds that each part of the card needs, if the work is spread over all multiprocessors."""
        shared, cache = self.cycle_seconds * launch.shared_wavefronts, self.cache_seconds(launch)
        return {
            "memory": self.memory_seconds(launch),
            "shared memory" if shared > cache else "the L1 cache": shared + cache,  # they have one data path
            "arithmetic": self.arithmetic_seconds(launch),
            "instructions": self.instruction_seconds(launch),
        }

    def imbalance(self, launch: Launch) -> float:
        """The work of the busiest multiprocessor, over the mean."""
        blocks_each = math.prod(launch.grid) / self.multiprocessors
        return math.ceil(blocks_each) / blocks_each

    def least_seconds(self, launch: Launch) -> float:
        roofs = self.roofs(launch)
        return max(roofs.pop("memory"), self.imbalance(launch) * max(roofs.values()))
