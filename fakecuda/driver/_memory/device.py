"""Device memory, and the objects that stand for pointers to it."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime
from fakecuda._runtime import Code, Kind, Span, current_context
from fakecuda._runtime.memory import pointers
from fakecuda.driver._context_stack import allocating_context
from fakecuda.driver._conversions import Uncopyable, address, unsigned
from fakecuda.driver._errors import failure, reported_as


class Owner(Uncopyable):
    """Frees an allocation when it is asked to, or when it is collected."""

    _routine = "device_allocation::free"

    def __init__(self, allocation: _runtime.Allocation) -> None:
        self._runtime = allocation
        self._owns = True

    def _free(self) -> None:
        if not self._owns:
            raise failure(self._routine, Code.INVALID_HANDLE)
        self._owns = False
        try:
            if not self._runtime.context.destroyed:
                _runtime.free(self._runtime)
        except _runtime.CudaError as error:  # PyCUDA does not raise from a clean-up
            _runtime.output.report(f"freeing memory failed: {error}")

    def __del__(self, collect: Any = _runtime.collect) -> None:  # bound early: at exit the globals may be gone
        if getattr(self, "_owns", False):
            collect(self._runtime)


def _as_buffer(start: int, size: int) -> memoryview:
    """PyCUDA's buffer over the address itself. Reading it is legal only where the host can reach the memory."""
    return Span(start, unsigned(size)).view().data


class DeviceAllocation(Owner):
    def __int__(self) -> int:
        return self._runtime.address

    __index__ = __int__

    def free(self) -> None:
        self._free()

    def as_buffer(self, size: int, offset: int = 0) -> memoryview:
        return _as_buffer(int(self) + unsigned(offset), size)


class PointerHolderBase:
    """A base for other libraries' objects that can be passed where a device pointer is wanted."""

    def get_pointer(self) -> int:
        raise RuntimeError("Pure virtual function called")

    def __int__(self) -> int:
        return address(self.get_pointer())

    __index__ = __int__

    def as_buffer(self, size: int, offset: int = 0) -> memoryview:
        return _as_buffer(address(self.get_pointer()) + unsigned(offset), size)


def allocate(size: int, kind: Kind = Kind.DEVICE, flags: int = 0) -> _runtime.Allocation:
    context = allocating_context()
    try:
        return _runtime.allocate(context, size, kind, flags)
    except _runtime.CudaError as error:
        if error.code is not Code.OUT_OF_MEMORY:
            raise
    import gc

    gc.collect()  # allocations may be waiting in reference cycles
    return _runtime.allocate(context, size, kind, flags)


def mem_alloc(bytes: int, /) -> DeviceAllocation:
    with reported_as("cuMemAlloc"):
        return DeviceAllocation(allocate(unsigned(bytes)))


def mem_alloc_like(ary: Any) -> DeviceAllocation:
    return mem_alloc(ary.nbytes)


def mem_alloc_pitch(width: int, height: int, access_size: int) -> tuple[DeviceAllocation, int]:
    """Room for `height` rows of `width` bytes, and the bytes from one row to the next."""
    with reported_as("cuMemAllocPitch"):
        pitch = _runtime.pitch_for(unsigned(width), unsigned(access_size, 32))
        return DeviceAllocation(allocate(pitch * unsigned(height))), pitch


def mem_get_info() -> tuple[int, int]:
    """The device's free and total bytes."""
    with reported_as("cuMemGetInfo"):
        return pointers.memory_info(current_context())


def mem_get_address_range(devptr: Any, /) -> tuple[int, int]:
    """The start and size of the allocation that holds an address."""
    with reported_as("cuMemGetAddressRange"):
        current_context().check()
        return pointers.address_range(address(devptr))
