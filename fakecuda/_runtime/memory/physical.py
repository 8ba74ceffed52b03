"""Device memory that has no address until it is mapped. It belongs to a device, and to no context."""

from __future__ import annotations

import functools
import mmap
import os
from typing import NamedTuple

from fakecuda._hardware import memory_files
from fakecuda._runtime.context.devices import Device, device
from fakecuda._runtime.context.features import Feature, require_feature
from fakecuda._runtime.errors import Code, CudaError, invalid_value, unsupported
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.memory.layout import PAGE
from fakecuda._runtime.memory.locations import Location, LocationType
from fakecuda._runtime.memory.pools import AllocationType, check_handle_types
from fakecuda._runtime.memory.remapping import replace_pages
from fakecuda._runtime.state import handles, scheduler


class PhysicalProperties(NamedTuple):
    allocation_type: int
    location: Location
    handle_types: int = 0
    compression: int = 0
    is_rdma_capable: int = 0
    usage: int = 0

    def device(self) -> Device:
        if self.allocation_type != AllocationType.PINNED:
            raise invalid_value("the type of the allocation must be pinned")
        if self.location.is_host:
            raise unsupported("mapping host memory at reserved addresses")
        if self.location.type != LocationType.DEVICE:
            raise invalid_value(f"memory cannot be allocated at a location of type {self.location.type}")
        check_handle_types(self.handle_types)
        if self.usage:
            raise unsupported("memory for sparse arrays or for hardware decompression")
        found = device(self.location.id)
        require_feature(found.profile, Feature.VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED)
        return found


def check_whole_pages(**numbers: int) -> None:
    for name, number in numbers.items():
        if number % PAGE:
            raise invalid_value(f"the {name} {number:#x} is not a multiple of the granularity, {PAGE:#x}")
    if numbers.get("size") == 0:
        raise invalid_value("the size is 0")


@functools.cache
def _file() -> int:
    """One sparse file holds it all, since a program may have more allocations than a process can have files."""
    return memory_files.create("fakecuda device memory")


class PhysicalMemory(Handled):
    """It lasts while the program has a reference to it or a mapping of it."""

    noun = "a physical allocation"
    stale_code = Code.INVALID_VALUE
    is_shared = False  # with other processes

    def __init__(self, size: int, properties: PhysicalProperties, imported_file: int | None = None) -> None:
        self.device, self.properties, self.size = properties.device(), properties, size
        check_whole_pages(size=size)
        self._references, self._cost = 1, 0
        self._addresses: set[int] = set()
        if imported_file is None:
            self._allocate()
        else:
            self._share(imported_file)
        handles.add(self)
        handles.keep(self)

    def _allocate(self) -> None:
        if self.size > self.device.free_memory:
            scheduler.settle(scheduler.tails())  # frees may be among the queued work
        with scheduler.lock:
            if self.size > (free := self.device.free_memory):
                detail = f"{self.size} bytes were asked for, and {free} are free (see the `memory` setting)"
                raise CudaError(Code.OUT_OF_MEMORY, detail)
            try:
                self.file = _file()
                self._offset = os.fstat(self.file).st_size
                os.ftruncate(self.file, self._offset + self.size)
            except OSError as error:
                raise CudaError(Code.OUT_OF_MEMORY, f"the host cannot hold {self.size} bytes: {error}") from None
            self._cost = self.size
            self.device.used_memory += self._cost

    def _share(self, file: int) -> None:
        with scheduler.lock:
            self.file, self._offset, self.is_shared = file, 0, True
            scheduler.shared_allocations += 1

    def move_to(self, file: int) -> None:
        """Gives it a file of its own, which other processes may map. No work may be running."""
        for offset in range(0, self.size, PAGE):
            if (page := os.pread(self.file, PAGE, self._offset + offset)).count(0) != PAGE:  # it stays sparse
                os.pwrite(file, page, offset)
        self._give_up_pages()
        self._share(file)
        for address in self._addresses:
            replace_pages(address, self.size, file)

    def retain(self) -> None:
        with scheduler.lock:
            self._references += 1

    def release(self) -> None:
        with scheduler.lock:
            if not self._references:
                raise invalid_value("the physical allocation was already released")
            self._references -= 1
            self._free_if_unused()

    def map_at(self, address: int) -> None:
        """The caller holds the lock, here and in `unmap_at`."""
        replace_pages(address, self.size, self.file, self._offset)
        self._addresses.add(address)

    def unmap_at(self, address: int) -> None:
        replace_pages(address, self.size)
        self._addresses.remove(address)
        self._free_if_unused()

    def _free_if_unused(self) -> None:
        if not (self._references or self._addresses):
            handles.remove(self)
            self.device.used_memory -= self._cost
            self._give_up_pages()

    def _give_up_pages(self) -> None:
        if self.is_shared:
            scheduler.shared_allocations -= 1
            os.close(self.file)
        else:
            with mmap.mmap(self.file, self.size, offset=self._offset) as pages:
                pages.madvise(mmap.MADV_REMOVE)
