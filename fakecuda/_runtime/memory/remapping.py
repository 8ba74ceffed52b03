"""Putting other pages at device addresses. The addresses stay mapped throughout, so no running kernel can crash."""

from __future__ import annotations

import ctypes
import functools
import mmap
import os
from typing import Any

from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.memory import host_access

_MAP_FIXED, _MAP_NORESERVE = 0x10, 0x4000


@functools.cache
def _mmap() -> Any:
    """Python's own cannot choose the address."""
    kinds = ctypes.c_size_t, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long
    return ctypes.CFUNCTYPE(ctypes.c_size_t, *kinds, use_errno=True)(("mmap", ctypes.CDLL(None)))


def replace_pages(address: int, size: int, descriptor: int = -1, offset: int = 0) -> None:
    """By a file's, or by zeros of this process's own."""
    flags = mmap.MAP_SHARED if descriptor >= 0 else mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE
    if _mmap()(address, size, mmap.PROT_READ | mmap.PROT_WRITE, flags | _MAP_FIXED, descriptor, offset) != address:
        raise CudaError(Code.OUT_OF_MEMORY, f"the host cannot map {size} bytes: {os.strerror(ctypes.get_errno())}")
    host_access.protect(address, size)
