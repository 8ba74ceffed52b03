"""What NVIDIA's own libcurand does with no driver: its host generators, and Sobol's tables."""

from __future__ import annotations

import ctypes
import functools
import weakref
from typing import Any

import numpy as np

from fakecuda._compile import wheel_file
from fakecuda._math import Failure, Values
from fakecuda._runtime import Code, CudaError

SOBOL_DIMENSIONS = 20_000


@functools.cache
def _library() -> ctypes.CDLL:
    if (path := wheel_file("lib/libcurand.so.10")) is None:
        raise CudaError(Code.NOT_SUPPORTED, "this needs NVIDIA's tables: pip install 'fakecuda[curand]'")
    return ctypes.CDLL(path)


def _call(function: str, *arguments: Any) -> None:
    if status := _library()[function](
        *(ctypes.c_uint64(each) if isinstance(each, int) else each for each in arguments)
    ):
        raise Failure(status)


class NvidiaGenerator:
    def __init__(self, rng_type: int) -> None:
        self._handle = ctypes.c_void_p()
        _call("curandCreateGeneratorHost", ctypes.byref(self._handle), rng_type)
        weakref.finalize(self, _call, "curandDestroyGenerator", self._handle).atexit = False

    def call(self, function: str, *arguments: Any) -> None:
        _call(function, self._handle, *arguments)


def direction_vectors(bits: int, vector_set: int) -> Values:
    return _table(f"curandGetDirectionVectors{bits}", bits, (SOBOL_DIMENSIONS, bits), vector_set)


def scramble_constants(bits: int) -> Values:
    return _table(f"curandGetScrambleConstants{bits}", bits, (SOBOL_DIMENSIONS,))


def _table(function: str, bits: int, shape: tuple[int, ...], *arguments: int) -> Values:
    first = ctypes.POINTER(ctypes.c_uint64 if bits == 64 else ctypes.c_uint32)()
    _call(function, ctypes.byref(first), *arguments)
    return np.ctypeslib.as_array(first, shape)
