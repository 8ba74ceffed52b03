"""Reserving addresses, mapping physical memory at them, and giving devices access. None of it waits for the device."""

from __future__ import annotations

import bisect
from collections.abc import Sequence

from fakecuda._hardware import PeerLink, round_up
from fakecuda._runtime.context.current import implicit_primary_context
from fakecuda._runtime.context.devices import Device, device
from fakecuda._runtime.errors import Code, CudaError, invalid_value, member, not_supported
from fakecuda._runtime.memory import host_access
from fakecuda._runtime.memory.allocations import Allocation, Kind, StraySpan, find
from fakecuda._runtime.memory.layout import PAGE, Mapping
from fakecuda._runtime.memory.locations import AccessDescription, AccessFlags, Location, LocationType
from fakecuda._runtime.memory.physical import PhysicalMemory, check_whole_pages
from fakecuda._runtime.memory.spans import Span
from fakecuda._runtime.state import observers, scheduler, state, this_thread


class Reservation:
    def __init__(self, size: int, alignment: int) -> None:
        self.pages = Mapping(size + max(alignment - PAGE, 0))
        self.address, self.size = round_up(self.pages.address, max(alignment, PAGE)), size
        self.starts: list[int] = []  # of its mappings, sorted
        host_access.protect(self.address, size)


class MappedMemory(Allocation):
    """One mapping of a physical allocation. Its context only says which device it is on, and may be destroyed."""

    is_mapped = True

    def __init__(self, reservation: Reservation, address: int, physical: PhysicalMemory) -> None:
        own = [context for context in this_thread.stack if context.device is physical.device]
        context = own[-1] if own else physical.device.primary_context or implicit_primary_context(physical.device)
        super().__init__(context, Kind.DEVICE, address, physical.size, 0, None)
        self.reservation, self.physical, self.pages = reservation, physical, reservation.pages
        self.access: dict[Device, AccessFlags] = {}  # of the devices that have any

    def check_span(self, span: Span, writes: bool = False) -> None:
        """It may run on into the next mappings."""
        address, needed = span.address, AccessFlags.READ_WRITE if writes else AccessFlags.READ
        while address < span.address + span.extent:
            if not isinstance(mapping := find(address), MappedMemory):
                raise StraySpan(span, f"{span.extent} bytes at {span.address:#x} reach {address:#x}, which is unmapped")
            if max(mapping.access.values(), default=AccessFlags.NONE) < needed:
                problem = "is read-only" if mapping.access else "has had no cuMemSetAccess"
                raise invalid_value(f"the mapping at {mapping.address:#x} {problem}")
            address = mapping.address + mapping.size

    def set_access(self, viewer: Device, flags: AccessFlags) -> None:
        if flags:
            self.access[viewer] = flags
            viewer.mapped_memory.map(self.address, self.size, writable=flags is AccessFlags.READ_WRITE)
        elif self.access.pop(viewer, None):
            viewer.mapped_memory.unmap(self.address)


def reserve_addresses(size: int, alignment: int, hint: int) -> int:
    """A driver may ignore the hint, and this one does."""
    check_whole_pages(size=size, address=hint)
    if alignment & alignment - 1:
        raise invalid_value(f"the alignment {alignment:#x} is not a power of two")
    reservation = Reservation(size, alignment)
    with scheduler.lock:
        bisect.insort(state.allocations.reservations, reservation, key=lambda each: each.address)
    return reservation.address


def free_addresses(address: int, size: int) -> None:
    with scheduler.lock:
        reservation = state.allocations.reservation_at(address)
        if reservation is None or (reservation.address, reservation.size) != (address, size):
            raise invalid_value(f"{size} bytes at {address:#x} are not one whole reservation")
        if reservation.starts:
            raise invalid_value(f"the reservation still has a mapping at {reservation.starts[0]:#x}")
        state.allocations.reservations.remove(reservation)
        host_access.forget_protection(address)
        scheduler.keep_alive(reservation.pages)


def _mappings_in(address: int, size: int) -> list[MappedMemory]:
    """The addresses must be reserved, and may not hold part of a mapping. The caller holds the lock."""
    check_whole_pages(size=size, address=address)
    found: list[Allocation | None] = []
    position, end = address, address + size
    while position < end:
        if (reservation := state.allocations.reservation_at(position)) is None:
            raise invalid_value(f"{position:#x} is not an address that cuMemAddressReserve gave")
        starts = reservation.starts
        found += map(find, starts[bisect.bisect_left(starts, position) : bisect.bisect_left(starts, end)])
        position = reservation.address + reservation.size
    for edge in (address, end):
        if (cut := find(edge)) is not None and cut.address != edge:
            raise invalid_value(f"{edge:#x} is in the middle of the mapping of {cut.size} bytes at {cut.address:#x}")
    return [mapping for mapping in found if isinstance(mapping, MappedMemory)]


def map_memory(address: int, size: int, offset: int, physical: PhysicalMemory) -> None:
    if size and (offset or size != physical.size):
        raise not_supported(f"a mapping must have all {physical.size} bytes of its physical allocation")
    with scheduler.lock:
        if taken := _mappings_in(address, size):
            raise invalid_value(f"{taken[0].address:#x} is already mapped")
        reservation = state.allocations.reservation_at(address)
        assert reservation is not None
        if address + size > reservation.address + reservation.size:
            raise invalid_value(f"the mapping reaches past the end of the reservation at {reservation.address:#x}")
        mapping = MappedMemory(reservation, address, physical)
        physical.map_at(address)
        bisect.insort(reservation.starts, address)
        state.allocations.add(mapping)
    for observer in observers:
        observer.allocated(mapping)


def unmap_memory(address: int, size: int) -> None:
    with scheduler.lock:
        mappings = _mappings_in(address, size)
        _fail_queued_users(address, size)
        for mapping in mappings:
            mapping.freed = True
            for viewer in list(mapping.access):
                mapping.set_access(viewer, AccessFlags.NONE)
            state.allocations.remove(mapping)
            starts = mapping.reservation.starts
            del starts[bisect.bisect_left(starts, mapping.address)]
            mapping.physical.unmap_at(mapping.address)
            host_access.forget_protection(mapping.address)
    for mapping in mappings:
        for observer in observers:
            observer.freeing(mapping, False)
            observer.released(mapping)


def _fail_queued_users(address: int, size: int) -> None:
    """A kernel faults by itself, while the addresses of other work were checked when it was submitted."""
    for work in [work for stream in scheduler.busy for work in stream.queue]:
        if any(span.overlaps(Span(address, size)) for span in (*work.reads, *work.writes)):
            detail = f"cuMemUnmap does not wait, and a queued {work.name} uses the {size} bytes at {address:#x}"
            work.stream.context.fail(CudaError(Code.ILLEGAL_ADDRESS, detail))


def _viewer(location: Location) -> Device:
    location.check_exists()
    if location.is_host:
        raise not_supported("the host cannot have access to device memory")
    if location.type != LocationType.DEVICE:
        raise invalid_value(f"a location of type {location.type} cannot have access")
    return device(location.id)


def set_access(address: int, size: int, descriptions: Sequence[AccessDescription]) -> None:
    if not descriptions:
        raise invalid_value("no access is described")
    access = {_viewer(location): member(AccessFlags, flags) for location, flags in descriptions}
    with scheduler.lock:
        mappings = _mappings_in(address, size)
        if sum(mapping.size for mapping in mappings) < size:
            raise invalid_value(f"some of the {size} bytes at {address:#x} are not mapped")
        for viewer, flags in access.items():
            is_peer = any(mapping.physical.device is not viewer for mapping in mappings)
            if flags and is_peer and viewer.profile.peer_link is PeerLink.NONE:
                raise CudaError(Code.INVALID_DEVICE, f"a {viewer.profile.name} has no peer access")
        for mapping in mappings:
            for viewer, flags in access.items():
                mapping.set_access(viewer, flags)


def get_access(address: int, location: Location) -> AccessFlags:
    """A GPU says that there is none to other kinds of memory."""
    if (allocation := find(address)) is None:
        raise invalid_value(f"{address:#x} is not mapped")
    if location.is_host or not isinstance(allocation, MappedMemory):
        return AccessFlags.NONE
    return allocation.access.get(_viewer(location), AccessFlags.NONE)


def retain_physical(address: int) -> PhysicalMemory:
    with scheduler.lock:
        if not isinstance(mapping := find(address), MappedMemory):
            raise CudaError(Code.INVALID_VALUE)  # no explanation: it is how libraries tell such memory from other
        mapping.physical.retain()
        return mapping.physical
