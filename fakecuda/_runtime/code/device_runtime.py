"""The host's side of the API that kernels call. The device's side is fakecuda-device-runtime.cuh."""

from __future__ import annotations

import ctypes
import enum
import functools
import math
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fakecuda import _compile
from fakecuda._hardware import warps_by_registers
from fakecuda._runtime.context.features import require_architecture
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.memory import allocating

if TYPE_CHECKING:
    from fakecuda._runtime.code.modules import Module

_MAILBOX = "fakecuda_mailbox"
_ARENA_BYTES = 32 << 20
_REGISTERS_OF_A_BLOCK = 65536
_REAL_NAMES = {
    "fakecudaCDP2": "__cudaCDP2",
    "fakecudaPtxGetParameterBuffer": "cudaGetParameterBuffer",
    "fakecudaPtxLaunchDevice": "cudaLaunchDevice",
    "fakecudaGraphSetConditional": "cudaGraphSetConditional",
}


class RequestKind(enum.IntEnum):
    LAUNCH = 0
    COPY = 1
    FILL = 2
    DEVICE = 3
    DEVICE_COUNT = 4
    CACHE_CONFIG = 5
    LIMIT = 6
    ATTRIBUTE = 7
    OCCUPANCY = 8
    FUNCTION_ATTRIBUTE = 9


class Request(ctypes.Structure):
    """A launch's arguments follow it."""

    AWAITED = 0xFFFF_FFFF  # its status while the thread waits for the real one

    _fields_ = (
        ("next", ctypes.c_uint64),
        ("kind", ctypes.c_uint32),
        ("status", ctypes.c_uint32),
        ("stream", ctypes.c_uint64),
        ("words", ctypes.c_uint64 * 9),
    )


class _State(ctypes.Structure):
    _fields_ = (
        ("arena", ctypes.c_uint64),
        ("capacity", ctypes.c_uint64),
        ("parameter_bytes", ctypes.c_uint64),
        ("unchecked_threads", ctypes.c_uint64),
        ("launch_room", ctypes.c_uint64),
        ("tail_launches", ctypes.c_uint64),
        ("used", ctypes.c_uint64),
        ("newest_request", ctypes.c_uint64),
        ("errors", ctypes.c_uint64 * 256),
    )


def _mentions(images: Sequence[_compile.Image], name: str) -> bool:
    return any(name in image.ptx for image in images)


def library_for(images: Sequence[_compile.Image]) -> list[_compile.Image]:
    """What must be linked with the images."""
    return [_library()] if any(_mentions(images, name) for name in _REAL_NAMES.values()) else []


@functools.cache
def _library() -> _compile.Image:
    options = ["-rdc=true", "-std=c++17", "-arch=compute_75"]
    ptx = _compile.compile_source('#include "fakecuda-device-runtime.cuh"', options).ptx
    for ours, real in _REAL_NAMES.items():
        ptx = ptx.replace(ours, real)
    return _compile.Image(ptx)


def mailbox_for(module: Module) -> Mailbox | None:
    calls_api = any(_mentions(module.images, name) for name in ("__cudaCDP2", "cudaLaunchDevice"))
    return Mailbox(module) if calls_api else None


def _threads_always_allowed(module: Module) -> int:
    """A launch of a larger block waits for the host to check it, so that the thread learns of a refusal."""
    kernels = module.ptx.kernels.values()
    declared = [0 if kernel.required_threads else math.prod(kernel.max_threads or [1024]) for kernel in kernels]
    registers = max((each.registers for image in module.images for each in image.kernels.values()), default=0)
    return min([*declared, 32 * warps_by_registers(_REGISTERS_OF_A_BLOCK, registers)])


class Mailbox:
    """One for each module. Its kernels take turns to run, so that each finds only its own requests."""

    def __init__(self, module: Module) -> None:
        require_architecture(module.context.device.profile, 35, "dynamic parallelism")
        arena = allocating.allocate(module.context, _ARENA_BYTES, label="memory for device-side launches", zeroed=True)
        self.arena = arena
        self._state = _State.from_address(module.addresses[_MAILBOX])
        self._state.arena, self._state.capacity = arena.address, arena.size
        self._state.parameter_bytes = max((kernel.parameter_bytes for kernel in module.ptx.kernels.values()), default=0)
        self._state.unchecked_threads = _threads_always_allowed(module)
        self.turn = threading.Lock()
        self._users = 0

    def open(self) -> None:
        with self.turn:
            if not self._users:
                self._state.used = self._state.newest_request = 0
                ctypes.memset(self._state.errors, 0, ctypes.sizeof(self._state.errors))
            self._users += 1

    def close(self) -> None:
        with self.turn:
            self._users -= 1

    def allow_launches(self, count: int) -> None:
        """For the turn that is about to start."""
        self._state.launch_room, self._state.tail_launches = max(0, count), 0

    def take_requests(self) -> list[Request]:
        """Oldest first. A stray store could have damaged the list, so no address in it is trusted."""
        if self._state.used > self.arena.size:
            detail = f"one grid's device-side launches need more than {self.arena.size >> 20} MiB to wait in"
            raise CudaError(Code.LAUNCH_OUT_OF_RESOURCES, detail)
        requests: dict[int, Request] = {}
        address, self._state.newest_request = self._state.newest_request, 0
        while address:
            if address in requests or not self.holds(address, ctypes.sizeof(Request)):
                raise CudaError(Code.ILLEGAL_ADDRESS, f"a kernel has written over {self.arena}")
            requests[address] = Request.from_address(address)
            address = requests[address].next
        return list(reversed(requests.values()))

    def holds(self, address: int, size: int) -> bool:
        return 0 <= address - self.arena.address <= self.arena.size - size
