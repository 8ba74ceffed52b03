"""Says in plain words what would make a launch slow on a GPU."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from fakecuda._compile.locations.library_files import is_library_file
from fakecuda._profiler.analysis.devices import Device
from fakecuda._profiler.analysis.kernels import Traffic
from fakecuda._profiler.columns import plural
from fakecuda._profiler.counters import SECTOR_BYTES, WARP, Advice, Launch, Line
from fakecuda._ptx.ir import Space

_NOTABLE = 0.15  # the share of a line's work that must be wasted
_RELEVANT = 0.02  # and the share of the launch's work that this waste must be
_MANY_BROADCASTS = 16  # for each warp; a few are the cheapest way to read a parameter
_FEW_LANES = 0.85  # of those that the block could fill
_LOW_OCCUPANCY = 0.5
_SLOW_DOUBLES = 8  # times slower than floats
_LEAST_LOST_SECONDS = 2e-6  # by a small grid; a launch costs as much in any case
_LATENCY_SHARE = 0.25  # of a kernel's time, which more warps are taken to hide
_ROW_BYTES = 128  # a word in each bank


def advise(launch: Launch, traffic: Sequence[Traffic], device: Device) -> list[Advice]:
    """The weightiest comes first. A library's lines get no advice, since the user cannot follow it."""
    accesses = (_about_access(each, launch, device) for each in traffic if _is_wasteful(each, launch))
    advice = [*accesses, *_about_lines(launch, device), *_about_launch(launch, device)]
    advice = [each._replace(seconds=each.seconds * device.imbalance(launch)) for each in advice]
    advice += _about_grid(launch, device)
    return sorted((each for each in advice if not is_library_file(each.file or "")), key=lambda each: -each.seconds)


def _about_access(traffic: Traffic, launch: Launch, device: Device) -> Advice:
    if traffic.space is Space.SHARED:
        seconds = traffic.excess * device.cycle_seconds
    else:
        all_sectors = max(device.memory_seconds(launch) / device.imbalance(launch), device.cache_seconds(launch))
        seconds = all_sectors * traffic.excess / launch.global_sectors
    return Advice(f"line {traffic.location.line} {_describe(traffic)}", *traffic.location[:2], seconds)


def _is_wasteful(traffic: Traffic, launch: Launch) -> bool:
    if traffic.space is Space.LOCAL or traffic.excess < _NOTABLE * traffic.transactions:
        return False
    if traffic.space is Space.SHARED:
        return traffic.excess >= _RELEVANT * (launch.shared_requests + launch.shared_bank_conflicts)
    is_broadcast = traffic.stride == 0 and traffic.verb != "atomic"
    warps = math.prod(launch.grid) * math.ceil(math.prod(launch.block) / WARP)
    if is_broadcast and (traffic.verb == "store" or traffic.requests < _MANY_BROADCASTS * warps):
        return False
    return traffic.excess >= _RELEVANT * launch.global_sectors


def _describe(traffic: Traffic) -> str:
    if traffic.space is Space.SHARED:
        ways = traffic.transactions / (traffic.transactions - traffic.excess)
        return f"has {ways:.3g}-way bank conflicts in shared {traffic.verb}s: {_why_conflicts(traffic)}"
    used = traffic.used_bytes / (SECTOR_BYTES * traffic.transactions)
    return f"uses {used:.0%} of the bytes it moves in global {traffic.verb}s: {_why_uncoalesced(traffic)}"


def _why_uncoalesced(traffic: Traffic) -> str:
    if traffic.stride is None:
        return "the addresses of a warp's threads are scattered; sort the indices, or gather through shared memory"
    if traffic.stride == 0 and traffic.verb == "load":
        return "neighbouring threads keep reading the same address; load a tile into shared memory first"
    if traffic.stride == 0:
        return "threads that update the same address take turns; combine their values first"
    if abs(traffic.stride) == traffic.width:
        return f"the runs of neighbouring addresses do not start on a multiple of {SECTOR_BYTES} bytes; pad the rows"
    is_in_records = abs(traffic.stride) < _ROW_BYTES
    remedy = "give each field an array of its own" if is_in_records else "let threadIdx.x step along a row"
    return f"neighbouring threads are {abs(traffic.stride)} bytes apart; {remedy}"


def _why_conflicts(traffic: Traffic) -> str:
    if traffic.stride == 0 and traffic.verb == "atomic":
        return "threads that update the same address take turns; combine their values first"
    if not traffic.stride or abs(traffic.stride) == traffic.width:
        return "threads of a warp use different words of one bank; pad the array, or swizzle its index"
    is_by_rows = traffic.stride % (_ROW_BYTES // 2) == 0
    remedy = "pad each row by one element" if is_by_rows else "give neighbouring threads neighbouring elements"
    return f"neighbouring threads are {abs(traffic.stride)} bytes apart; {remedy}"


def _about_lines(launch: Launch, device: Device) -> Iterator[Advice]:
    def about(line: Line, message: str, seconds: float) -> Advice:
        return Advice(f"line {line.line} {message}", line.file, line.line, seconds)

    lanes = launch.mean_active_lanes or WARP
    if launch.divergent_branches and lanes < _FEW_LANES * min(WARP, math.prod(launch.block)):
        line = max(launch.lines, key=lambda line: line.divergent_branches)
        message = (
            f"splits the warp at {line.divergent_branches / line.branches:.0%} of its branches: "
            f"on average {lanes:.1f} of 32 lanes work; give neighbouring threads the same path"
        )
        yield about(line, message, device.instruction_seconds(launch) * (1 - lanes / WARP))
    local_sectors = launch.local_load_sectors + launch.local_store_sectors
    if launch.local_load_sectors and local_sectors > _NOTABLE * launch.global_sectors:  # printf only stores
        line = max(launch.lines, key=lambda line: line.local_load_sectors + line.local_store_sectors)
        message = (
            "uses local memory, which is as far away as global: an array with a computed index is there; "
            "unroll the loop so that its indices are constants, or use shared memory"
        )
        yield about(line, message, device.local_seconds(launch))


def _about_launch(launch: Launch, device: Device) -> Iterator[Advice]:
    threads, occupancy = math.prod(launch.block), launch.occupancy
    is_serial = threads == math.prod(launch.grid) == 1
    if (idle := -threads % WARP) > _NOTABLE * threads and not is_serial:
        message = f"blocks of {plural(threads, 'thread')} leave {idle} lanes of a warp idle: use a multiple of {WARP}"
        yield Advice(message, seconds=device.instruction_seconds(launch) * idle / (idle + threads))
    # A small grid does not fill the device whatever its blocks need.
    if occupancy.share <= _LOW_OCCUPANCY and math.prod(launch.grid) > occupancy.blocks:
        cause = {
            "threads": f"only {occupancy.blocks} blocks of {threads} threads fit on a multiprocessor; "
            "use smaller blocks",
            "blocks": f"a multiprocessor holds {occupancy.blocks} blocks, and these have only {threads} threads; "
            "use larger blocks",
            "registers": f"each thread needs {occupancy.registers} registers; try __launch_bounds__",
            "shared memory": f"each block needs {occupancy.shared_bytes} bytes of shared memory; try smaller tiles",
            "barriers": "each block holds every barrier up to the highest number that it uses; number them from 0",
        }
        seconds = max(device.roofs(launch).values()) * _LATENCY_SHARE * (1 - occupancy.share)
        yield Advice(f"occupancy is {occupancy.share:.0%}: {cause[occupancy.limited_by]}", seconds=seconds)
    slowdown = device.flops_per_second / device.double_flops_per_second
    doubles_seconds = launch.double_flops / device.double_flops_per_second
    if slowdown >= _SLOW_DOUBLES and doubles_seconds > device.memory_seconds(launch):
        message = (
            f"{launch.double_flops / launch.flops:.0%} of the flops are in double precision, which is "
            f"{slowdown:.0f} times slower on this card; use floats, and end their literals in f"
        )
        yield Advice(message, seconds=doubles_seconds * (1 - 1 / slowdown))


def _about_grid(launch: Launch, device: Device) -> Iterator[Advice]:
    blocks, lost = math.prod(launch.grid), device.least_seconds(launch) - max(device.roofs(launch).values())
    if blocks <= (1 - _NOTABLE) * device.multiprocessors and lost > _LEAST_LOST_SECONDS:
        message = (
            f"a grid of {plural(blocks, 'block')} is too small for the {device.multiprocessors} multiprocessors of "
            f"the {device.name}; launch more blocks, with less work in each"
        )
        yield Advice(message, seconds=lost)
