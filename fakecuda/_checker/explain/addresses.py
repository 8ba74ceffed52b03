"""Accesses that are out of bounds, misaligned, or in memory that is freed or the host's."""

from __future__ import annotations

import struct

from fakecuda._checker.explain.checked_launch import Explained, Scene, Sighting, verb
from fakecuda._checker.reporting.callers import located
from fakecuda._checker.reporting.findings import Location, plural
from fakecuda._checker.shadow import pages, regions
from fakecuda._checker.tracking.allocations import Tracked

_CHECK_INDEX = "compare the index with the array's length, and check that sizes are in bytes where bytes are meant"
_NEAR = 1 << 20  # an address outside the checker's own zones may belong to an allocation this far away


def _access(scene: Scene, seen: Sighting) -> str:
    site = scene.site(seen.site)
    return f"{verb(site.mode)} {plural(site.size * site.count, 'byte')}"


def _outside(
    scene: Scene, seen: Sighting, offset: int, size: int, array: str, advice: str, related: list[Location]
) -> Explained:
    side = "before the start" if offset < 0 else "past the end" if offset >= size else "across the end"
    lines = scene.lines(seen, f"{_access(scene, seen)} at offset {offset}")
    return scene.finding(
        "out-of-bounds", f"{_access(scene, seen)} {side} of {array}", advice, lines, seen, related=related
    )


def _signed(offset: int) -> int:
    return offset - (offset >> 63 << 64)


def _through_wild_pointer(scene: Scene, seen: Sighting, where: str) -> Explained:
    advice = "check how the pointer and the index are computed, and that the pointer was set"
    return scene.finding(
        "out-of-bounds", f"{_access(scene, seen)} {where}", advice, scene.lines(seen, "does so here"), seen
    )


def stray_shared(scene: Scene, seen: Sighting) -> Explained:
    windows = scene.checked.plan.windows
    if not (seen.detail < len(windows) and windows[seen.detail].name):
        return _through_wild_pointer(scene, seen, "far outside the block's shared memory")
    window = windows[seen.detail]
    advice = _CHECK_INDEX if window.size else "give the launch enough shared memory, in bytes: shared=count * itemsize"
    size = window.size or scene.launch.dynamic_shared
    return _outside(scene, seen, _signed(seen.address), size, scene.shared_array(window), advice, [])


def stray_local(scene: Scene, seen: Sighting) -> Explained:
    windows = scene.checked.plan.windows
    if not 0 < seen.detail < len(windows):
        return _through_wild_pointer(scene, seen, "outside the thread's local memory")
    size = windows[seen.detail].size
    return _outside(scene, seen, _signed(seen.address), size, f"a {size}-byte local array", _CHECK_INDEX, [])


def stray_global(scene: Scene, seen: Sighting) -> Explained:
    address, tracked = seen.address, scene.memory.nearest(seen.address)
    is_ours = regions.is_in_zone(address)
    if (
        tracked is not None
        and (is_ours or tracked.distance(address) < _NEAR)
        and not _is_passed_host_memory(scene, address)
    ):
        if tracked.is_freed:
            return _after_free(scene, seen, tracked)
        if chunk := tracked.shadow and tracked.shadow.chunk_near(address):
            return _in_heap(scene, seen, *chunk)
        return _outside(
            scene, seen, address - tracked.address, tracked.size, str(tracked), _CHECK_INDEX, tracked.birthplace()
        )
    if pages.is_mapped(address):
        message = f"{_access(scene, seen)} through a host pointer, {address:#x}"
        advice = "copy the data to the device and pass that pointer, or use page-locked or managed memory"
        return scene.finding("bad-argument", message, advice, scene.lines(seen, "does so here"), seen)
    return _through_wild_pointer(
        scene, seen, "through a null pointer" if address < _NEAR else f"at {address:#x}, in no allocation"
    )


def _is_passed_host_memory(scene: Scene, address: int) -> bool:
    """Whether the argument nearest to the address points into the host's own memory."""
    arguments = scene.launch.arguments
    pointer = min(
        struct.unpack_from(f"{len(arguments) // 8}Q", arguments), key=lambda word: abs(word - address), default=0
    )
    if abs(pointer - address) >= _NEAR or regions.is_in_zone(pointer):
        return False
    tracked = scene.memory.nearest(pointer)
    return tracked is None or tracked.distance(pointer) > 1


def _after_free(scene: Scene, seen: Sighting, tracked: Tracked) -> Explained:
    if tracked.was_collected:
        note = "Python freed the memory here, when the last reference to it went"
        advice = "keep the allocation or GPUArray itself in a variable: its address alone does not keep it alive"
    else:
        note, advice = "the memory was freed here", "free the memory after its last use, and drop the pointers into it"
    lines = scene.lines(seen, f"{_access(scene, seen)} at offset {seen.address - tracked.address}")
    message = f"{_access(scene, seen)} of {tracked} that has been freed"
    causes = located(tracked.freed_at, note) + tracked.birthplace()
    return scene.finding("use-after-free", message, advice, lines, seen, causes=causes)


def _history(scene: Scene, allocated_at: int, freed_at: int) -> list[Location]:
    places = scene.checked.places
    return places.lines(freed_at, "the memory was freed here") + places.lines(
        allocated_at, "the memory was allocated here"
    )


def _in_heap(scene: Scene, seen: Sighting, start: int, size: int, allocated_at: int, freed_at: int) -> Explained:
    chunk, history = f"{plural(size, 'byte')} from malloc()", _history(scene, allocated_at, freed_at)
    site = scene.site(seen.site)
    if not (freed_at and 0 <= seen.address - start <= size - site.size * site.count):  # it may have been freed since
        return _outside(scene, seen, seen.address - start, size, chunk, _CHECK_INDEX, _history(scene, allocated_at, 0))
    lines = scene.lines(seen, f"{_access(scene, seen)} at offset {seen.address - start}")
    message, advice = f"{_access(scene, seen)} of {chunk} that have been freed", "call free() after the last use"
    return scene.finding("use-after-free", message, advice, lines, seen, causes=history)


def bad_free(scene: Scene, seen: Sighting) -> Explained:
    tracked, lines = scene.memory.nearest(seen.address), scene.lines(seen, "frees it here")
    chunk = tracked.shadow.chunk_near(seen.address) if tracked and tracked.shadow else None
    if chunk and chunk[0] == seen.address:
        message, advice = "frees memory that has been freed already", "let one thread free each pointer, once"
        return scene.finding("use-after-free", message, advice, lines, seen, causes=_history(scene, *chunk[2:]))
    message, advice = (
        f"frees {seen.address:#x}, which malloc() did not return",
        "free the very pointer that malloc() gave",
    )
    return scene.finding("out-of-bounds", message, advice, lines, seen)


def misaligned(scene: Scene, seen: Sighting) -> Explained:
    space, alignment = divmod(seen.detail, 256)
    spot = scene.spot(space, seen.address)
    message = f"{_access(scene, seen)} at {spot.text}, an address that is not a multiple of {alignment}"
    advice = "pad or reorder the data so that each value starts at a multiple of its size, or copy it with memcpy()"
    return scene.finding(
        "misaligned", message, advice, scene.lines(seen, "does so here"), seen, related=spot.birthplace
    )
