"""Accesses that are out of bounds, misaligned, or in memory that is freed or the host's."""

from __future__ import annotations

import struct

from fakecuda._checker.explain.checked_launch import CheckedLaunch, Explained, Report, verb
from fakecuda._checker.reporting.callers import located
from fakecuda._checker.reporting.findings import Location, plural
from fakecuda._checker.shadow import pages, regions
from fakecuda._checker.tracking.allocations import TrackedAllocation
from fakecuda._ptx.ir import FetchTexture
from fakecuda._runtime.memory.allocations import OPENGL_BUFFER

_CHECK_INDEX = "compare the index with the array's length, and check that sizes are in bytes where bytes are meant"
UNMAPPED_ADVICE = "map the resource before each use of its memory, and unmap it after the last one"
STREAM_ORDERED_ADVICE = (
    "free it in a stream or a graph node that follows every use, or wait for the work first: "
    "for memory from cudaMallocAsync or a graph, not even cudaFree waits"
)
_NEAR = 1 << 20  # an address outside the checker's own zones may belong to an allocation this far away


def _access(launch: CheckedLaunch, report: Report) -> str:
    site = launch.site(report.site)
    if isinstance(site.op, FetchTexture):
        return "fetches a texel"
    return f"{verb(site.mode)} {plural(site.size * site.count, 'byte') if site.count else 'bytes asynchronously'}"


def _outside(
    launch: CheckedLaunch, report: Report, offset: int, size: int, array: str, advice: str, related: list[Location]
) -> Explained:
    side = "before the start" if offset < 0 else "past the end" if offset >= size else "across the end"
    lines = launch.lines(report, f"{_access(launch, report)} at offset {offset}")
    return launch.finding(
        "out-of-bounds", f"{_access(launch, report)} {side} of {array}", advice, lines, report, related=related
    )


def _signed(offset: int) -> int:
    return offset - (offset >> 63 << 64)


def _through_wild_pointer(launch: CheckedLaunch, report: Report, where: str) -> Explained:
    advice = "check how the pointer and the index are computed, and that the pointer was set"
    return launch.finding(
        "out-of-bounds", f"{_access(launch, report)} {where}", advice, launch.lines(report, "does so here"), report
    )


def invalid_shared(launch: CheckedLaunch, report: Report) -> Explained:
    windows = launch.program.plan.windows
    if not (report.detail < len(windows) and windows[report.detail].name):
        return _through_wild_pointer(launch, report, "far outside the block's shared memory")
    window = windows[report.detail]
    advice = _CHECK_INDEX if window.size else "give the launch enough shared memory, in bytes: shared=count * itemsize"
    size = window.size or launch.work.dynamic_shared
    return _outside(launch, report, _signed(report.address), size, launch.shared_array(window), advice, [])


def invalid_local(launch: CheckedLaunch, report: Report) -> Explained:
    windows = launch.program.plan.windows
    if not 0 < report.detail < len(windows):
        return _through_wild_pointer(launch, report, "outside the thread's local memory")
    size = windows[report.detail].size
    return _outside(launch, report, _signed(report.address), size, f"a {size}-byte local array", _CHECK_INDEX, [])


def invalid_global(launch: CheckedLaunch, report: Report) -> Explained:
    address, tracked = report.address, launch.memory.nearest(report.address)
    is_ours = regions.is_in_zone(address)
    if (
        tracked is not None
        and (is_ours or tracked.distance(address) < _NEAR)
        and not _is_passed_host_memory(launch, address)
    ):
        if tracked.is_freed:
            return _after_free(launch, report, tracked)
        if chunk := tracked.shadow and tracked.shadow.chunk_near(address):
            return _in_heap(launch, report, *chunk)
        return _outside(
            launch,
            report,
            address - tracked.address,
            tracked.size,
            str(tracked),
            _CHECK_INDEX,
            tracked.allocation_site(),
        )
    if pages.is_mapped(address):
        message = f"{_access(launch, report)} through a host pointer, {address:#x}"
        advice = "copy the data to the device and pass that pointer, or use page-locked or managed memory"
        return launch.finding("bad-argument", message, advice, launch.lines(report, "does so here"), report)
    return _through_wild_pointer(
        launch, report, "through a null pointer" if address < _NEAR else f"at {address:#x}, in no allocation"
    )


def _is_passed_host_memory(launch: CheckedLaunch, address: int) -> bool:
    """Whether the argument nearest to the address points into the host's own memory."""
    arguments = launch.work.arguments
    pointer = min(
        struct.unpack_from(f"{len(arguments) // 8}Q", arguments), key=lambda word: abs(word - address), default=0
    )
    if abs(pointer - address) >= _NEAR or regions.is_in_zone(pointer):
        return False
    tracked = launch.memory.nearest(pointer)
    return tracked is None or tracked.distance(pointer) > 1


def _after_free(launch: CheckedLaunch, report: Report, tracked: TrackedAllocation) -> Explained:
    fate = "freed"
    if tracked.label == OPENGL_BUFFER:
        fate, note, advice = "unmapped", "the buffer was unmapped here", UNMAPPED_ADVICE
    elif tracked.is_stream_ordered:
        note, advice = "the memory was freed here", STREAM_ORDERED_ADVICE
    elif tracked.was_collected:
        note = "Python freed the memory here, when the last reference to it went"
        advice = "keep the allocation or GPUArray itself in a variable: its address alone does not keep it alive"
    else:
        note, advice = "the memory was freed here", "free the memory after its last use, and drop the pointers into it"
    lines = launch.lines(report, f"{_access(launch, report)} at offset {report.address - tracked.address}")
    message = f"{_access(launch, report)} of {tracked} that has been {fate}"
    causes = located(tracked.freed_at, note) + tracked.allocation_site()
    return launch.finding("use-after-free", message, advice, lines, report, causes=causes)


def _history(launch: CheckedLaunch, allocated_at: int, freed_at: int) -> list[Location]:
    places = launch.program.places
    return places.lines(freed_at, "the memory was freed here") + places.lines(
        allocated_at, "the memory was allocated here"
    )


def _in_heap(
    launch: CheckedLaunch, report: Report, start: int, size: int, allocated_at: int, freed_at: int
) -> Explained:
    chunk, history = f"{plural(size, 'byte')} from malloc()", _history(launch, allocated_at, freed_at)
    site = launch.site(report.site)
    if not (freed_at and 0 <= report.address - start <= size - site.size * site.count):  # it may have been freed since
        return _outside(
            launch, report, report.address - start, size, chunk, _CHECK_INDEX, _history(launch, allocated_at, 0)
        )
    lines = launch.lines(report, f"{_access(launch, report)} at offset {report.address - start}")
    message, advice = f"{_access(launch, report)} of {chunk} that have been freed", "call free() after the last use"
    return launch.finding("use-after-free", message, advice, lines, report, causes=history)


def bad_free(launch: CheckedLaunch, report: Report) -> Explained:
    tracked, lines = launch.memory.nearest(report.address), launch.lines(report, "frees it here")
    chunk = tracked.shadow.chunk_near(report.address) if tracked and tracked.shadow else None
    if chunk and chunk[0] == report.address:
        message, advice = "frees memory that has been freed already", "let one thread free each pointer, once"
        return launch.finding("use-after-free", message, advice, lines, report, causes=_history(launch, *chunk[2:]))
    message, advice = (
        f"frees {report.address:#x}, which malloc() did not return",
        "free the very pointer that malloc() gave",
    )
    return launch.finding("out-of-bounds", message, advice, lines, report)


def misaligned(launch: CheckedLaunch, report: Report) -> Explained:
    space, alignment = divmod(report.detail, 256)
    location = launch.describe_address(space, report.address)
    message = f"{_access(launch, report)} at {location.text}, an address that is not a multiple of {alignment}"
    advice = "pad or reorder the data so that each value starts at a multiple of its size, or copy it with memcpy()"
    return launch.finding(
        "misaligned", message, advice, launch.lines(report, "does so here"), report, related=location.allocation_site
    )
