"""Memory and events that processes share."""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda._abi import Struct
from fakecuda._runtime import by_handle
from fakecuda._runtime.ipc import descriptors, events, memory
from fakecuda._runtime.memory.pools import Pool
from fakecuda._runtime.state import handles
from fakecuda.cudart import _contexts
from fakecuda.cudart._handles import find_event
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types


@api
def cudaIpcGetMemHandle(devPtr: int) -> Any:
    _contexts.usable_context()
    return types.cudaIpcMemHandle_t(reserved=memory.export_memory(devPtr))


@api
def cudaIpcOpenMemHandle(handle: Struct, flags: int) -> int:
    return memory.open_memory(_contexts.usable_context(), handle.reserved, flags).address


@api
def cudaIpcCloseMemHandle(devPtr: int) -> None:
    _contexts.usable_context()
    memory.close_memory(devPtr)


@api
def cudaIpcGetEventHandle(event: int) -> Any:
    return types.cudaIpcEventHandle_t(reserved=events.export_event(find_event(event)))


@api
def cudaIpcOpenEventHandle(handle: Struct) -> int:
    return handles.keep(events.open_event(_contexts.usable_context(), handle.reserved))


@api
def cudaMemPoolExportToShareableHandle(memPool: int, handleType: int, flags: int) -> Any:
    return ctypes.c_int(descriptors.export_pool(by_handle(Pool, memPool), handleType, flags))


@api
def cudaMemPoolImportFromShareableHandle(shareableHandle: int, handleType: int, flags: int) -> int:
    _contexts.usable_context()
    return descriptors.import_pool(shareableHandle, handleType, flags).handle


@api
def cudaMemPoolExportPointer(ptr: int) -> Any:
    return types.cudaMemPoolPtrExportData.from_buffer_copy(descriptors.export_pointer(ptr))


@api
def cudaMemPoolImportPointer(memPool: int, exportData: Struct) -> int:
    return descriptors.import_pointer(by_handle(Pool, memPool), bytes(exportData))
