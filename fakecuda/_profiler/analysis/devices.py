"""The speeds of a card, and the model that turns counters into an estimate of time."""

from __future__ import annotations

from typing import NamedTuple

from fakecuda._hardware import DeviceProfile, profile_named
from fakecuda._profiler.counters import SECTOR_BYTES, Counters


class Device(NamedTuple):
    name: str
    multiprocessors: int
    flops_per_second: float
    double_flops_per_second: float
    bytes_per_second: float
    copy_engines: int

    @classmethod
    def of(cls, profile: DeviceProfile) -> Device:
        if profile is profile_named("default"):  # it has an H100's limits, and too few multiprocessors to model
            profile = profile_named("h100")
        multiprocessors = profile["MULTIPROCESSOR_COUNT"]
        flops = 2e3 * profile["CLOCK_RATE"] * profile.cores_per_multiprocessor * multiprocessors
        bandwidth = 2e3 * profile["MEMORY_CLOCK_RATE"] * profile["GLOBAL_MEMORY_BUS_WIDTH"] / 8
        double_flops = flops / profile["SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO"]
        return cls(profile.name, multiprocessors, flops, double_flops, bandwidth, profile["ASYNC_ENGINE_COUNT"])

    def memory_seconds(self, counters: Counters) -> float:
        """As if there were no cache."""
        return SECTOR_BYTES * counters.global_sectors / self.bytes_per_second

    def arithmetic_seconds(self, counters: Counters) -> float:
        others = counters.flops - counters.double_flops
        return max(others / self.flops_per_second, counters.double_flops / self.double_flops_per_second)

    def least_seconds(self, counters: Counters) -> float:
        """The roofline model."""
        return max(self.memory_seconds(counters), self.arithmetic_seconds(counters))
