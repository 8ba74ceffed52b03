"""Launches from before CUDA 4, whose block and arguments are set on the function, one call at a time."""

from __future__ import annotations

from fakecuda._runtime.code.kernels import Dim3, Kernel
from fakecuda._runtime.errors import invalid_value

_MOST_ARGUMENT_BYTES = 4096


class LegacyLaunch:
    def __init__(self) -> None:
        self.block: Dim3 = 1, 1, 1
        self.shared_bytes = 0
        self._arguments, self._size = bytearray(_MOST_ARGUMENT_BYTES), 0

    @staticmethod
    def of(kernel: Kernel) -> LegacyLaunch:
        kernel.legacy_launch = kernel.legacy_launch or LegacyLaunch()
        return kernel.legacy_launch

    @property
    def arguments(self) -> bytes:
        return bytes(self._arguments[: self._size])

    def set_size(self, size: int) -> None:
        _check_range(0, size)
        self._size = size

    def set_argument(self, offset: int, data: bytes) -> None:
        _check_range(offset, len(data))
        self._arguments[offset : offset + len(data)] = data


def _check_range(offset: int, size: int) -> None:
    if not 0 <= offset <= _MOST_ARGUMENT_BYTES - size:
        raise invalid_value(f"{size} bytes at {offset} are outside the {_MOST_ARGUMENT_BYTES} bytes of arguments")
