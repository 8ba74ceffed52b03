"""NumPy arrays in page-locked, aligned, registered and managed memory. An array's `base` is its allocation."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from fakecuda import _runtime
from fakecuda._runtime import Code, Kind
from fakecuda._runtime.memory import pointers
from fakecuda.driver._context_stack import allocating_context, owning_context
from fakecuda.driver._conversions import host_shape, host_span, unsigned
from fakecuda.driver._errors import failure, reported_as
from fakecuda.driver._memory.device import DeviceAllocation, Owner, allocate
from fakecuda.driver._streams import Stream, runtime_stream

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

Shape = int | Iterable[int]


class HostPointer:
    _address: int

    def get_device_pointer(self) -> int:
        with reported_as("cuMemHostGetDevicePointer"):
            _runtime.current_context().check()
            return pointers.device_pointer(self._address)


class _MappedMemory(HostPointer, Owner):
    def __init__(self, allocation: _runtime.Allocation) -> None:
        super().__init__(allocation)
        self._address = allocation.address


class PagelockedHostAllocation(_MappedMemory):
    _routine = "pagelocked_host_allocation::free"

    def free(self) -> None:
        self._free()

    def get_flags(self) -> int:
        with reported_as("cuMemHostGetFlags"):
            _runtime.current_context().check()
            return pointers.host_flags(self._address)


class RegisteredHostMemory(_MappedMemory):
    _routine = "registered_host_memory::free"

    def unregister(self) -> None:
        self._free()


class AlignedHostAllocation(HostPointer):
    def __init__(self, size: int, alignment: int) -> None:
        if alignment & (alignment - 1):
            raise failure("aligned_malloc", Code.INVALID_VALUE, "alignment must be a power of two")
        if not alignment:
            raise failure("aligned_malloc", Code.INVALID_VALUE, "alignment must non-zero")
        try:
            self._bytes = np.empty(size + alignment, np.uint8)
        except (MemoryError, ValueError):
            raise failure("aligned_malloc", Code.OUT_OF_MEMORY, "aligned malloc failed") from None
        self._address = (host_span(self._bytes).address + alignment - 1) & -alignment
        self._owns = True

    def free(self) -> None:
        """The bytes stay until the array has gone, so that using it afterwards cannot crash."""
        if not self._owns:
            raise failure("aligned_host_allocation::free", Code.INVALID_HANDLE)
        self._owns = False


class ManagedAllocation(DeviceAllocation):
    @property
    def _address(self) -> int:
        return self._runtime.address

    def get_device_pointer(self) -> int:
        return self._address

    def attach(self, mem_flags: int, stream: Stream | None = None) -> None:
        """A hint: host and kernels may use managed memory at the same time, whatever its attachment."""
        from fakecuda._runtime.memory import managed

        with reported_as("cuStreamAttachMemAsync"):
            managed.attach(runtime_stream(stream), self._address, 0, unsigned(mem_flags, 32))


def array_over(owner: Any, address: int, shape: tuple[int, ...], dtype: np.dtype[Any], order: str) -> NDArray[Any]:
    """An array whose `base` is `owner` itself, where PyCUDA's users look for the allocation."""
    strides = None
    if order == "F":
        strides = tuple(dtype.itemsize * math.prod(shape[:axis]) for axis in range(len(shape)))
    owner.__array_interface__ = {
        "version": 3,
        "data": (address, False),
        "shape": shape,
        "strides": strides,
        "typestr": dtype.str,
        "descr": dtype,  # a list of fields would lose a structure's padding
    }
    try:
        return np.asarray(owner)
    finally:
        del owner.__array_interface__


def _new_array(shape: Shape, dtype: DTypeLike, order: str, make_owner: Callable[[int], Any]) -> NDArray[Any]:
    element = np.dtype(dtype)
    sizes = host_shape([shape] if isinstance(shape, int) else shape) + element.shape
    if element.hasobject:
        raise TypeError("an array of Python objects cannot be in memory for the device")
    if (order or "C").upper() not in ("C", "F"):
        raise failure("numpy_empty", Code.INVALID_VALUE, "unrecognized order specifier")
    owner = make_owner(math.prod(sizes) * element.base.itemsize % (1 << 64))  # a negative size is a vast one
    return array_over(owner, owner._address, sizes, element.base, (order or "C").upper())


def _order_of(array: Any) -> str:
    if not (array.flags.c_contiguous or array.flags.f_contiguous):
        raise ValueError("could not detect array order")
    return "C" if array.flags.c_contiguous else "F"


def _zeroed(array: NDArray[Any]) -> NDArray[Any]:
    array.fill(0)
    return array


def pagelocked_empty(shape: Shape, dtype: DTypeLike, order: str = "C", mem_flags: int = 0) -> NDArray[Any]:
    def make_owner(size: int) -> PagelockedHostAllocation:
        return PagelockedHostAllocation(allocate(size or 1, Kind.PINNED, unsigned(mem_flags, 32)))

    with reported_as("cuMemHostAlloc"):
        return _new_array(shape, dtype, order, make_owner)


def pagelocked_zeros(shape: Shape, dtype: DTypeLike, order: str = "C", mem_flags: int = 0) -> NDArray[Any]:
    return _zeroed(pagelocked_empty(shape, dtype, order, mem_flags))


def pagelocked_empty_like(array: Any, mem_flags: int = 0) -> NDArray[Any]:
    return pagelocked_empty(array.shape, array.dtype, _order_of(array), mem_flags)


def pagelocked_zeros_like(array: Any, mem_flags: int = 0) -> NDArray[Any]:
    return _zeroed(pagelocked_empty_like(array, mem_flags))


def aligned_empty(shape: Shape, dtype: DTypeLike, order: str = "C", alignment: int = 4096) -> NDArray[Any]:
    owning_context()
    return _new_array(shape, dtype, order, lambda size: AlignedHostAllocation(size, unsigned(alignment, 32)))


def aligned_zeros(shape: Shape, dtype: DTypeLike, order: str = "C", alignment: int = 4096) -> NDArray[Any]:
    return _zeroed(aligned_empty(shape, dtype, order, alignment))


def aligned_empty_like(array: Any, alignment: int = 4096) -> NDArray[Any]:
    return aligned_empty(array.shape, array.dtype, _order_of(array), alignment)


def aligned_zeros_like(array: Any, alignment: int = 4096) -> NDArray[Any]:
    return _zeroed(aligned_empty_like(array, alignment))


def _managed(shape: Shape, dtype: DTypeLike, order: str, mem_flags: int, zeroed: bool) -> NDArray[Any]:
    def make_owner(size: int) -> ManagedAllocation:
        context = allocating_context()
        return ManagedAllocation(_runtime.allocate(context, size, Kind.MANAGED, unsigned(mem_flags, 32), zeroed=zeroed))

    with reported_as("cuMemAllocManaged"):
        return _new_array(shape, dtype, order, make_owner)


def managed_empty(shape: Shape, dtype: DTypeLike, order: str = "C", mem_flags: int = 0) -> NDArray[Any]:
    """`mem_flags` must be given: mem_attach_flags.GLOBAL or HOST."""
    return _managed(shape, dtype, order, mem_flags, zeroed=False)


def managed_zeros(shape: Shape, dtype: DTypeLike, order: str = "C", mem_flags: int = 0) -> NDArray[Any]:
    return _managed(shape, dtype, order, mem_flags, zeroed=True)


def managed_empty_like(array: Any, mem_flags: int = 0) -> NDArray[Any]:
    return managed_empty(array.shape, array.dtype, _order_of(array), mem_flags)


def managed_zeros_like(array: Any, mem_flags: int = 0) -> NDArray[Any]:
    return managed_zeros(array.shape, array.dtype, _order_of(array), mem_flags)


def register_host_memory(ary: NDArray[Any], flags: int = 0) -> NDArray[Any]:
    """Page-lock an array's own memory, for as long as the result lives."""
    if not isinstance(ary, np.ndarray):
        raise failure("register_host_memory", Code.INVALID_VALUE, "ary argument is not a numpy array")
    if not ary.flags.c_contiguous:
        raise failure("register_host_memory", Code.INVALID_VALUE, "ary argument is not contiguous")
    span = host_span(ary)
    with reported_as("cuMemHostRegister"):
        allocation = _runtime.register(allocating_context(), span.address, span.width, unsigned(flags, 32), ary)
    return array_over(RegisteredHostMemory(allocation), span.address, ary.shape, ary.dtype, "C")
