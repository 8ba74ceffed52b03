"""Device memory that processes share."""

from __future__ import annotations

from typing import Any

from fakecuda._runtime import Code, current_context
from fakecuda._runtime.ipc import memory
from fakecuda.driver._context_stack import owning_context
from fakecuda.driver._conversions import Uncopyable, address, unsigned
from fakecuda.driver._errors import failure, reported_as
from fakecuda.driver._streams import handle_bytes


class IPCMemoryHandle(Uncopyable):
    """Another process's memory. Copies take it as a device pointer, and a GPUArray as its `gpudata`."""

    _is_open = False

    def __init__(self, ipc_handle: bytearray, flags: int = memory.LAZY_ENABLE_PEER_ACCESS) -> None:
        data = handle_bytes(ipc_handle, "ipc_mem_handle")
        with reported_as("cuIpcOpenMemHandle"):
            self._runtime = memory.open_memory(owning_context(), data, unsigned(flags, 32))
        self._is_open = True

    def __int__(self) -> int:
        return self._runtime.address

    __index__ = __int__

    def close(self) -> None:
        if not self._is_open:
            raise failure("ipc_mem_handle::close", Code.INVALID_HANDLE)
        self._is_open = False
        if not self._runtime.context.destroyed:
            with reported_as("cuIpcCloseMemHandle"):
                memory.close_memory(self._runtime.address)

    def __del__(self, close: Any = memory.close_memory) -> None:  # bound early: at exit the globals may be gone
        if self._is_open and not self._runtime.freed and not self._runtime.context.destroyed:
            close(self._runtime.address, is_collected=True)


def mem_get_ipc_handle(devptr: Any) -> bytearray:
    with reported_as("cuIpcGetMemHandle"):
        current_context()
        return bytearray(memory.export_memory(address(devptr)))
