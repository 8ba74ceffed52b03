"""SciPy's LAPACK, in place on strided arrays. Its Cython interface has every routine, and takes leading dimensions."""

from __future__ import annotations

import ctypes
import functools
from typing import Any, NamedTuple

import numpy as np

from fakecuda._math.elements import DType
from fakecuda._math.library import scipy
from fakecuda._math.operands import Operand
from fakecuda._runtime.errors import unsupported

_LETTERS = {"f": "s", "d": "d", "F": "c", "D": "z"}
_COMPLEX_NAMES = {"or": "un", "sy": "he"}
_LARGEST_INTEGER = 2**31 - 1
_QUERY = -1

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Work(NamedTuple):
    """Stands for a work array and its length, which the routine is asked for."""

    dtype: Any


class Lapack:
    """Make it before the work is submitted, so that it is the call which fails without SciPy."""

    def __init__(self, dtype: DType) -> None:
        scipy("linalg.cython_lapack")
        self._dtype = dtype

    def __call__(self, name: str, *arguments: Any, hermitian: bool = True) -> int:
        """Returns `info`. A matrix, by columns, stands for its leading dimension too. LAPACK trusts all of them.

        For complex types, a name such as orgqr or syevd means the unitary or Hermitian routine.
        """
        if hermitian and self._dtype.kind == "c":
            name = _COMPLEX_NAMES.get(name[:2], name[:2]) + name[2:]
        routine, info = fortran_routine(self._dtype, name), ctypes.c_int()
        values = [each.view() if isinstance(each, Operand) else each for each in arguments]
        areas = {place: np.ones(1, each.dtype) for place, each in enumerate(values) if isinstance(each, Work)}
        if areas:
            routine(*_by_reference(values, areas, _QUERY), ctypes.byref(info))
            # In single precision a large size can be rounded down.
            areas = {place: np.empty(int(area[0].real * 1.001) + 1, area.dtype) for place, area in areas.items()}
        routine(*_by_reference(values, areas), ctypes.byref(info))
        return info.value


@functools.cache
def fortran_routine(dtype: DType, name: str) -> Any:
    """Of LAPACK or BLAS."""
    name = _LETTERS[dtype.char] + name
    capsule = scipy("linalg.cython_lapack").__pyx_capi__.get(name) or scipy("linalg.cython_blas").__pyx_capi__[name]
    return ctypes.CFUNCTYPE(None)(_capsule_pointer(capsule, _capsule_name(capsule)))


def _by_reference(values: list[Any], areas: dict[int, Any], length: int | None = None) -> list[Any]:
    references: list[Any] = []
    for place, value in enumerate(values):
        if place in areas:
            references += [areas[place].ctypes, _integer(length or areas[place].size)]
        elif isinstance(value, np.ndarray):
            references.append(value.ctypes)
            if value.ndim == 2:
                references.append(_integer(max(1, len(value), value.size and value.strides[1] // value.itemsize)))
        else:
            references.append(value.encode() if isinstance(value, str) else _integer(value))
    return references


def _integer(value: int) -> Any:
    if value > _LARGEST_INTEGER:
        raise unsupported(f"a size of {value}, which is too large for SciPy's LAPACK")
    return ctypes.byref(ctypes.c_int(value))
