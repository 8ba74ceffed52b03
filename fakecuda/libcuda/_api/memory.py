"""Allocating and freeing device, managed, page-locked and registered memory."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._abi import needs
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._cuda_abi.memory import null_on_failure
from fakecuda._runtime.memory import pointers
from fakecuda.libcuda._handles import usable_context
from fakecuda.libcuda._library import api


@api
def cuMemAlloc(bytesize: int) -> int:
    with null_on_failure():
        return rt.allocate(rt.current_context(), bytesize).address


@api
@needs("dptr")
@needs("pPitch")
def cuMemAllocPitch(WidthInBytes: int, Height: int, ElementSizeBytes: int) -> tuple[int, int]:
    context, pitch = usable_context(), rt.pitch_for(WidthInBytes, ElementSizeBytes)
    return rt.allocate(context, pitch * Height).address, pitch


@api
def cuMemAllocManaged(bytesize: int, flags: int) -> int:
    return rt.allocate(rt.current_context(), bytesize, rt.Kind.MANAGED, flags).address


@api
def cuMemAllocHost(bytesize: int) -> int:
    return cuMemHostAlloc(bytesize, 0)


@api
def cuMemHostAlloc(bytesize: int, Flags: int) -> int:
    context = usable_context()
    return rt.allocate(context, bytesize, rt.Kind.PINNED, Flags).address if bytesize else 0


@api
def cuMemFree(dptr: int) -> None:
    pointers.free_device(dptr)


@api
def cuMemFreeHost(p: int) -> None:
    pointers.free_host(p)


@api
def cuMemHostRegister(p: int, bytesize: int, Flags: int) -> None:
    rt.register(rt.current_context(), p, bytesize, Flags)


@api
def cuMemHostUnregister(p: int) -> None:
    usable_context()
    pointers.unregister(p)


@api
def cuMemHostGetDevicePointer(p: int, Flags: int) -> int:
    usable_context()
    check_flags(Flags, 0)
    return pointers.device_pointer(p)


@api
def cuMemHostGetFlags(p: int) -> int:
    usable_context()
    return pointers.host_flags(p)


@api
def cuMemGetInfo() -> tuple[int, int]:
    return pointers.memory_info(rt.current_context())


@api
def cuMemGetAddressRange(dptr: int) -> tuple[int, int]:
    usable_context()
    return pointers.address_range(dptr)
