"""Memory and events that processes share."""

from __future__ import annotations

from typing import Any

from fakecuda._abi import Struct
from fakecuda._runtime.ipc import events, memory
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
