"""NVIDIA's NVRTC and nvJitLink inside this process, for our libraries of the same names to call.

Each is opened by its path and called through its own handle, so ours may be loaded too, even with RTLD_GLOBAL.
"""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from functools import cached_property

from fakecuda._compile.errors import CompileFailure
from fakecuda._compile.wheels import NVJITLINK_LIBRARY, NVRTC_LIBRARIES, wheel_file

Argument = int | bytes | Sequence[bytes] | ctypes.c_size_t | None  # the last kind is an output


class RealLibrary:
    def __init__(self, wheel: str, paths: Sequence[str]) -> None:
        self._wheel, self._paths = wheel, paths

    @cached_property
    def functions(self) -> ctypes.CDLL:
        paths = [wheel_file(path) for path in self._paths]
        if None in paths:
            raise CompileFailure(f"NVIDIA's library is not installed: pip install '{self._wheel}==13.0.*'")
        return [ctypes.CDLL(path) for path in paths][-1]

    def call(self, name: str, *arguments: Argument) -> int:
        return int(getattr(self.functions, name)(*map(_to_c, arguments)))

    def output(self, getter: str, handle: int) -> bytes:
        """By `getter` and the function that gives its size. Empty if there is none."""
        size = ctypes.c_size_t()
        if self.call(f"{getter}Size", handle, size) or not size.value:
            return b""
        buffer = ctypes.create_string_buffer(size.value + 1)
        self.call(getter, handle, ctypes.addressof(buffer))
        return buffer.raw[: size.value]


def _to_c(argument: Argument) -> object:
    if isinstance(argument, int):  # every number and address takes a whole register
        return ctypes.c_void_p(argument)
    if isinstance(argument, ctypes.c_size_t):
        return ctypes.byref(argument)
    if argument is None or isinstance(argument, bytes):
        return argument
    return (ctypes.c_char_p * len(argument))(*argument)


nvrtc = RealLibrary("nvidia-cuda-nvrtc", NVRTC_LIBRARIES)
nvjitlink = RealLibrary("nvidia-nvjitlink", [NVJITLINK_LIBRARY])
