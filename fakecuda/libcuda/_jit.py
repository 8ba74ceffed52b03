"""The options of a call that compiles or links, some of which are its outputs."""

from __future__ import annotations

import contextlib
import ctypes
import time
from collections.abc import Iterator

from fakecuda._abi import Pointer
from fakecuda._cuda_abi.checks import read_options
from fakecuda._runtime.code.images import JitOptions, logging_to
from fakecuda._runtime.errors import unsupported
from fakecuda.libcuda._types import types

_WALL_TIME, _INFO_LOG_BUFFER, _ERROR_LOG_BUFFER = 2, 3, 5  # the option after a log has its size
_SLOT_BYTES = 8


def read_jit_options(options: Pointer, values: Pointer, count: int) -> dict[int, int]:
    names = types.CUjit_option
    given = read_options(options, values, count, names.CU_JIT_NUM_OPTIONS - 1)
    if given.get(names.CU_JIT_GLOBAL_SYMBOL_COUNT, 0) % (1 << 32):
        raise unsupported("binding a module's symbols to the host's addresses (CU_JIT_GLOBAL_SYMBOL_NAMES)")
    return given


class Jit:
    """The driver writes the logs' lengths and its time over their values, in a linker's array at each later call."""

    def __init__(self, options: Pointer, values: Pointer, count: int) -> None:
        self._given = read_jit_options(options, values, count)
        keys = options.read(count) if values.length is None else []  # a Python list's array does not last
        self._slots = {key: values + _SLOT_BYTES * index for index, key in enumerate(keys)}

    @contextlib.contextmanager
    def running(self) -> Iterator[JitOptions]:
        began = time.perf_counter()
        try:
            with logging_to(self._given) as given:
                yield given
        finally:
            if _WALL_TIME in self._slots:
                ctypes.c_float.from_address(self._slots[_WALL_TIME]).value = 1e3 * (time.perf_counter() - began)
            for log in (_INFO_LOG_BUFFER, _ERROR_LOG_BUFFER):
                if self._given.get(log) and log + 1 in self._slots and self._given[log + 1] % (1 << 32):
                    length = len(ctypes.string_at(self._given[log]))
                    ctypes.c_uint64.from_address(self._slots[log + 1]).value = length
