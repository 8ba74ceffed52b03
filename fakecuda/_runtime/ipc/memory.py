"""Device memory that processes share.

As on a GPU, what is shared is a block: the whole pages that an allocation lies in, with its neighbours. The first
handle moves the block into a file, at the same address, so other allocations pay nothing. After the block, the file has
a slot for each place where an allocation can start, which says whether a handle is still good.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import struct
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from fakecuda._hardware import PeerLink, round_up
from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.ipc.files import Handle, SharedFile, read_foreign_handle, reporting_system_errors, stale
from fakecuda._runtime.memory import allocating, host_access
from fakecuda._runtime.memory.allocations import Allocation, Kind, Sharing, find
from fakecuda._runtime.memory.layout import ALIGNMENT, PAGE
from fakecuda._runtime.memory.remapping import replace_pages
from fakecuda._runtime.memory.spans import Span
from fakecuda._runtime.state import observers, scheduler, state
from fakecuda._runtime.streams.capture_modes import refuse_unsafe_call
from fakecuda._runtime.streams.host_functions import refuse_in_host_function

LAZY_ENABLE_PEER_ACCESS = 1

_KIND = b"device memory"
_SLOT = struct.Struct("<QQ")  # an exported allocation's serial number and size, or zeros
_SLOTS_BYTES = PAGE // ALIGNMENT * _SLOT.size
_PAUSE = 0.0005  # seconds
_serials = itertools.count(1)
_exported_blocks: weakref.WeakKeyDictionary[Any, SharedFile] = weakref.WeakKeyDictionary()  # by `Allocation.pages`
_imported_blocks: dict[tuple[Context, bytes], _ImportedBlock] = {}  # by the file's token


def _slot_position(file: SharedFile, offset: int) -> int:
    return file.size - _SLOTS_BYTES + offset // ALIGNMENT * _SLOT.size


class _Export(Sharing):
    def __init__(self, allocation: Allocation, file: SharedFile, kind: bytes) -> None:
        offset, serial = allocation.address % PAGE, next(_serials)
        self._file, self._position = file, _slot_position(file, offset)
        os.pwrite(file.descriptor, _SLOT.pack(serial, allocation.size), self._position)
        self.handle = file.handle(kind, offset, serial, allocation.context.device.physical)

    def release(self, allocation: Allocation) -> None:
        assert allocation.layout is not None
        os.pwrite(self._file.descriptor, bytes(_SLOT.size), self._position)
        scheduler.shared_allocations -= 1
        allocation.layout.release(allocation.address, allocation.size)


def can_export(allocation: Allocation) -> bool:
    """Only what cudaMalloc or cuMemAlloc gave can be shared in this way."""
    if allocation.sharing is not None and allocation.pool is None:
        return not allocation.sharing.is_imported
    is_plain = allocation.kind is Kind.DEVICE and allocation.label is None and allocation.pool is None
    return is_plain and allocation.context.arena.owns(allocation.layout)


def export_memory(address: int) -> bytes:
    """The handle of the whole allocation that holds an address."""
    refuse_in_host_function()
    allocation = find(address)
    if allocation is None or allocation.freed:
        raise invalid_value(f"{address:#x} is not in any allocation: it was freed, or is not a device pointer")
    if not can_export(allocation):
        raise invalid_value(f"{allocation} has no IPC handle: it is not from this process's cudaMalloc or cuMemAlloc")
    return export_allocation(allocation, _KIND)


def export_allocation(allocation: Allocation, kind: bytes) -> bytes:
    allocation.context.check()
    with moving_pages(lambda: allocation.pages not in _exported_blocks):
        if allocation.freed:
            raise invalid_value(f"{allocation} was freed")
        if allocation.sharing is None:
            if allocation.pages not in _exported_blocks:
                _exported_blocks[allocation.pages] = _move_to_file(allocation)
            allocation.sharing = _Export(allocation, _exported_blocks[allocation.pages], kind)
            scheduler.shared_allocations += 1
            for observer in observers:
                observer.shared(allocation)
    assert isinstance(allocation.sharing, _Export)
    return allocation.sharing.handle


@contextlib.contextmanager
def moving_pages(must_move: Callable[[], bool]) -> Iterator[None]:
    """Holds the lock, at a moment when memory can move into a file."""
    scheduler.settle(scheduler.tails())  # a GPU is done with it long before another process can use the handle
    with scheduler.lock, reporting_system_errors():
        while must_move() and _is_memory_in_use():
            scheduler.changed.wait(_PAUSE)
        yield


def _is_memory_in_use() -> bool:
    """What another thread's work writes while a block is being moved would be lost."""
    is_running = any(work.claimed_by and not work.is_host_function for work in scheduler.running)
    return is_running and not scheduler.caller_is_running_work


def _move_to_file(allocation: Allocation) -> SharedFile:
    start, size = allocation.address - allocation.address % PAGE, round_up(allocation.size, PAGE)
    file = SharedFile.create(size + _SLOTS_BYTES)
    with host_access.device_access():
        for offset in range(0, size, PAGE):
            page = Span(start + offset, PAGE).view()
            # A vast array that is used sparsely must stay sparse.
            if page.view("u8").any() and os.pwrite(file.descriptor, page.data, offset) != PAGE:
                raise CudaError(Code.OUT_OF_MEMORY, f"the host has no room to share {allocation}")
    replace_pages(start, size, file.descriptor)
    return file


class _ImportedBlock:
    def __init__(self, context: Context, file: SharedFile) -> None:
        self.key, self.size = (context, file.token), file.size - _SLOTS_BYTES
        self.layout = context.arena.layout
        self.address, self.pages = self.layout.place(self.size, zeroed=True)
        self.allocations: dict[int, Allocation] = {}  # by offset
        try:
            replace_pages(self.address, self.size, file.descriptor)
        except CudaError:
            self.layout.release(self.address, self.size)
            raise
        _imported_blocks[self.key] = self

    def close(self) -> None:
        del _imported_blocks[self.key]
        replace_pages(self.address, self.size)  # the layout may use them again
        self.layout.release(self.address, self.size)


class _Import(Sharing):
    is_imported = True

    def __init__(self, block: _ImportedBlock, handle: Handle, is_pooled: bool) -> None:
        self._block, self.handle, self.needs_closing = block, handle, not is_pooled
        self.openings = 1

    def release(self, allocation: Allocation) -> None:
        del self._block.allocations[self.handle.offset]
        scheduler.shared_allocations -= 1
        if not self._block.allocations:
            self._block.close()


def open_memory(context: Context, data: bytes, flags: int = LAZY_ENABLE_PEER_ACCESS) -> Allocation:
    """Opening a handle again gives the same memory, which must then be closed as often."""
    refuse_in_host_function()
    context.check()
    if not flags & LAZY_ENABLE_PEER_ACCESS:
        raise invalid_value(f"the flags must be LAZY_ENABLE_PEER_ACCESS, not {flags:#x}")
    return import_allocation(context, read_foreign_handle(data, _KIND))


def import_allocation(context: Context, handle: Handle, *, is_pooled: bool = False) -> Allocation:
    if handle.device != context.device.physical and context.device.profile.peer_link is PeerLink.NONE:
        detail = f"the memory is on another device, and a {context.device.profile.name} has no peer access"
        raise CudaError(Code.PEER_ACCESS_UNSUPPORTED, detail)
    file = SharedFile.open(handle)
    serial, size = _SLOT.unpack(os.pread(file.descriptor, _SLOT.size, _slot_position(file, handle.offset)))
    if serial != handle.serial:
        raise stale(handle)
    with scheduler.lock:
        block = _imported_blocks.get((context, file.token)) or _ImportedBlock(context, file)
        address = block.address + handle.offset
        if (other := state.allocations.at_or_before(address + size - 1)) and other.address + other.size > address:
            if other.freed or not isinstance(other.sharing, _Import) or other.sharing.handle != handle:
                detail = f"the other process has freed and reused {other}, which is still open here"
                raise CudaError(Code.ALREADY_MAPPED, detail)
            other.sharing.openings += 1
            return other
        allocation = block.allocations[handle.offset] = Allocation(context, Kind.DEVICE, address, size, 0, None)
        allocation.layout, allocation.pages = block.layout, block.pages
        allocation.sharing = _Import(block, handle, is_pooled)
        state.allocations.add(allocation)
        scheduler.shared_allocations += 1
    for observer in observers:
        observer.allocated(allocation)
    return allocation


def close_memory(address: int, *, is_collected: bool = False) -> None:
    """The last closing waits for the device, unless a finaliser does it."""
    if not is_collected:
        refuse_unsafe_call()
    with scheduler.lock:
        allocation = find(address)
        if allocation is None or allocation.freed or not isinstance(allocation.sharing, _Import):
            raise invalid_value(f"{address:#x} is not in memory that an IPC handle opened, or it was closed")
        if allocation.address != address:
            raise invalid_value(f"{address:#x} is not the start of {allocation}")
        allocation.sharing.openings -= 1
        if allocation.sharing.openings:
            return
    (allocating.collect if is_collected else allocating.free)(allocation)
