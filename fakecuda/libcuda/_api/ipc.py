"""Memory and events that processes share."""

from __future__ import annotations

from typing import Any

from fakecuda._abi import Struct
from fakecuda._runtime.ipc import events, memory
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
