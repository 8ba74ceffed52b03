"""Physical memory and pools that processes share by passing a file descriptor, and the pointers of such pools."""

from __future__ import annotations

import os

from fakecuda._hardware import memory_files
from fakecuda._runtime.context.current import context_on
from fakecuda._runtime.context.devices import Device, device, device_count
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.ipc import memory
from fakecuda._runtime.ipc.files import read_handle, reporting_system_errors
from fakecuda._runtime.memory.allocations import find
from fakecuda._runtime.memory.locations import Location, LocationType
from fakecuda._runtime.memory.physical import PhysicalMemory, PhysicalProperties
from fakecuda._runtime.memory.pools import POSIX_FILE_DESCRIPTOR, AllocationType, Home, Pool

_PHYSICAL, _POOL = "fakecuda physical memory", "fakecuda pool"  # a file's name goes on with its device and a token


def _check_request(handle_type: int, flags: int, allowed_types: int = POSIX_FILE_DESCRIPTOR) -> None:
    if flags or handle_type != POSIX_FILE_DESCRIPTOR:
        raise invalid_value("the type of handle must be a POSIX file descriptor, and the flags 0")
    if not allowed_types & handle_type:
        raise invalid_value("it was imported, or a POSIX file descriptor was not among its types of handle")


def _read_name(descriptor: int, kind: str) -> tuple[Device, bytes]:
    words = (memory_files.name_of("self", descriptor) or "").split(":")
    if words[0] != kind:
        raise CudaError(Code.UNKNOWN, f"file descriptor {descriptor} is not that of an exported {kind}")
    for each in map(device, range(device_count())):
        if each.physical == int(words[1]):
            return each, words[2].encode()
    raise CudaError(Code.INVALID_DEVICE, "the memory is on a device that CUDA_VISIBLE_DEVICES hides")


def export_physical(physical: PhysicalMemory, handle_type: int, flags: int) -> int:
    """The caller owns the descriptor."""
    _check_request(handle_type, flags, physical.properties.handle_types)
    with memory.moving_pages(lambda: not physical.is_shared):
        if not physical.is_shared:
            physical.move_to(memory_files.create(f"{_PHYSICAL}:{physical.device.physical}:", physical.size))
        return os.dup(physical.file)


def import_physical(descriptor: int, handle_type: int) -> PhysicalMemory:
    _check_request(handle_type, 0)
    home, _ = _read_name(descriptor, _PHYSICAL)
    properties = PhysicalProperties(AllocationType.PINNED, Location(LocationType.DEVICE, home.ordinal))
    with reporting_system_errors():
        return PhysicalMemory(os.fstat(descriptor).st_size, properties, imported_file=os.dup(descriptor))


def export_pool(pool: Pool, handle_type: int, flags: int) -> int:
    """The file only says which pool it is: each pointer's memory is shared as `cuIpcGetMemHandle` shares it."""
    _check_request(handle_type, flags, pool.handle_types)
    assert pool.device is not None  # no other pool has a type of handle
    pool.token = pool.token or os.urandom(8).hex().encode()
    with reporting_system_errors():
        return memory_files.create(f"{_POOL}:{pool.device.physical}:{pool.token.decode()}")


def import_pool(descriptor: int, handle_type: int, flags: int) -> Pool:
    _check_request(handle_type, flags)
    home, token = _read_name(descriptor, _POOL)
    pool = Pool(Home.on(home))
    pool.token, pool.is_imported = token, True
    return pool


def export_pointer(address: int) -> bytes:
    allocation = find(address)
    if allocation is None or allocation.freed or allocation.address != address:
        raise invalid_value(f"{address:#x} is not the start of an allocation")
    if allocation.pool is None or not allocation.pool.token:
        raise invalid_value(f"{allocation} is not from a pool that this process has exported")
    return memory.export_allocation(allocation, allocation.pool.token)


def import_pointer(pool: Pool, data: bytes) -> int:
    if not pool.is_imported or pool.device is None:
        raise invalid_value("the pool is not an imported one")
    handle = read_handle(data, pool.token)
    if handle is None:
        raise invalid_value("the bytes do not stand for a pointer of this pool")
    return memory.import_allocation(context_on(pool.device), handle, is_pooled=True).address
