"""How many blocks of a kernel a multiprocessor holds at once."""

from __future__ import annotations

import itertools
from typing import NamedTuple

from fakecuda._hardware.profiles import DeviceProfile

# The multiprocessors that can share a cluster, as the occupancy queries of one H100 give them. Each chip has its own.
_GPC_SIZES = (18, 18, 16, 16, 16, 16, 16, 8, 2, 2, 2, 2)
_CLUSTER_SLOTS = 8  # blocks of clusters in one multiprocessor
_WARP = 32
_REGISTER_ALLOCATION_UNIT = 256
_SCHEDULERS = 4  # each has its own quarter of the register file
_CARVEOUT_KIB = (8, 16, 32, 64, 100, 132, 164, 196)
_TURING_CARVEOUT_KIB = (32,)
_FERMI_CARVEOUT_KIB = (16,)


class OccupancyLimits(NamedTuple):
    """The number of resident blocks that each resource would allow on its own."""

    by_threads: int
    by_registers: int
    by_shared_memory: int
    by_blocks: int
    by_barriers: int

    @property
    def blocks(self) -> int:
        return min(self)


def round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


def warps_by_registers(register_file: int, registers: int) -> int:
    """How many warps fit in a register file when each thread needs `registers`."""
    per_warp = round_up(max(registers, 1) * _WARP, _REGISTER_ALLOCATION_UNIT)
    return register_file // _SCHEDULERS // per_warp * _SCHEDULERS


def _shared_allocation_unit(profile: DeviceProfile) -> int:
    return {1: 512, 7: 256}.get(profile.compute_capability[0], 128)


def _shared_capacity(profile: DeviceProfile, carveout: int, needed: int) -> int:
    """What a multiprocessor takes from its L1 cache for shared memory, if the kernel prefers `carveout` percent."""
    most = profile["MAX_SHARED_MEMORY_PER_MULTIPROCESSOR"]
    if carveout < 0:
        return most
    sizes = {75: _TURING_CARVEOUT_KIB, 20: _FERMI_CARVEOUT_KIB, 13: ()}.get(profile.architecture, _CARVEOUT_KIB)
    wanted = max(needed, most * carveout // 100)
    return min([most, *(size << 10 for size in sizes if size << 10 >= wanted)])


def _blocks_by_barriers(profile: DeviceProfile, barriers: int) -> int:
    """From Hopper on, the resident blocks share a pool of two barriers for each slot."""
    slots = profile["MAX_BLOCKS_PER_MULTIPROCESSOR"]
    return 2 * slots // barriers if barriers > 2 and profile.architecture >= 90 else slots


def occupancy(
    profile: DeviceProfile, threads: int, registers: int, shared_bytes: int, carveout: int = -1, barriers: int = 0
) -> OccupancyLimits:
    warps = -(-threads // _WARP)
    most_blocks = profile["MAX_BLOCKS_PER_MULTIPROCESSOR"]
    shared = round_up(shared_bytes + profile["RESERVED_SHARED_MEMORY_PER_BLOCK"], _shared_allocation_unit(profile))
    fits = threads <= profile["MAX_THREADS_PER_BLOCK"]
    return OccupancyLimits(
        by_threads=profile["MAX_THREADS_PER_MULTIPROCESSOR"] // _WARP // warps if fits else 0,
        by_registers=warps_by_registers(profile["MAX_REGISTERS_PER_MULTIPROCESSOR"], registers) // warps,
        by_shared_memory=_shared_capacity(profile, carveout, shared) // shared if shared > 0 else most_blocks,
        by_blocks=most_blocks,
        by_barriers=_blocks_by_barriers(profile, barriers),
    )


def resident_clusters(profile: DeviceProfile, blocks_each: int, cluster_blocks: int) -> int:
    """How many the device holds, if a multiprocessor holds `blocks_each`. A cluster lies within one GPC."""
    rest, total = profile["MULTIPROCESSOR_COUNT"], 0
    for size in itertools.cycle(_GPC_SIZES):
        size = min(size, rest)
        total += size * min(blocks_each, _CLUSTER_SLOTS) // cluster_blocks if size >= cluster_blocks else 0
        if not (rest := rest - size):
            break
    is_scaled_down = profile["MULTIPROCESSOR_COUNT"] < _GPC_SIZES[0]  # and still runs every cluster that a GPU does
    return max(total, int(is_scaled_down and blocks_each > 0))
