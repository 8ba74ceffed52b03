"""Memory and events that processes share."""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda._abi import Struct
from fakecuda._runtime import by_handle
from fakecuda._runtime.ipc import descriptors, events, memory
from fakecuda._runtime.memory.physical import PhysicalMemory
from fakecuda._runtime.memory.pools import Pool
from fakecuda._runtime.state import handles
from fakecuda.libcuda._handles import find_event, usable_context
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types


@api
def cuIpcGetMemHandle(dptr: int) -> Any:
    usable_context()
    return types.CUipcMemHandle(reserved=memory.export_memory(dptr))


@api
def cuIpcOpenMemHandle(handle: Struct, Flags: int) -> int:
    return memory.open_memory(usable_context(), handle.reserved, Flags).address


@api
def cuIpcCloseMemHandle(dptr: int) -> None:
    usable_context()
    memory.close_memory(dptr)


@api
def cuIpcGetEventHandle(event: int) -> Any:
    return types.CUipcEventHandle(reserved=events.export_event(find_event(event)))


@api
def cuIpcOpenEventHandle(handle: Struct) -> int:
    return handles.keep(events.open_event(usable_context(), handle.reserved))


@api
def cuMemExportToShareableHandle(handle: int, handleType: int, flags: int) -> Any:
    return ctypes.c_int(descriptors.export_physical(by_handle(PhysicalMemory, handle), handleType, flags))


@api
def cuMemImportFromShareableHandle(osHandle: int, shHandleType: int) -> int:
    return descriptors.import_physical(osHandle, shHandleType).handle


@api
def cuMemPoolExportToShareableHandle(pool: int, handleType: int, flags: int) -> Any:
    return ctypes.c_int(descriptors.export_pool(by_handle(Pool, pool), handleType, flags))


@api
def cuMemPoolImportFromShareableHandle(handle: int, handleType: int, flags: int) -> int:
    return descriptors.import_pool(handle, handleType, flags).handle


@api
def cuMemPoolExportPointer(ptr: int) -> Any:
    return types.CUmemPoolPtrExportData.from_buffer_copy(descriptors.export_pointer(ptr))


@api
def cuMemPoolImportPointer(pool: int, shareData: Struct) -> int:
    return descriptors.import_pointer(by_handle(Pool, pool), bytes(shareData))
