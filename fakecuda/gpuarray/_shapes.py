"""Joining and rearranging arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from fakecuda.gpuarray._array import GPUArray
from fakecuda.gpuarray._base import Allocator


def reshape(a: GPUArray, *shape: Any, **kwargs: str) -> GPUArray:
    return a.reshape(*shape, **kwargs)


def transpose(a: GPUArray, axes: Sequence[int] | None = None) -> GPUArray:
    return a.transpose(axes)


def _replaced(items: tuple[Any, ...], position: int, *new: Any) -> tuple[Any, ...]:
    """As in PyCUDA, position -1 is not understood: all the items come again after the new ones."""
    return (*items[:position], *new, *items[position + 1 :])


def _joined(arrays: Sequence[GPUArray], shape: Any, allocator: Allocator | None, order: str = "C") -> GPUArray:
    dtype = np.result_type(*(array.dtype for array in arrays))
    return GPUArray(shape, dtype, allocator or arrays[0].allocator, order=order)


def concatenate(arrays: Sequence[GPUArray], axis: int = 0, allocator: Allocator | None = None) -> GPUArray:
    """Join arrays of one dtype along an axis that they have."""
    if not len(arrays):
        raise TypeError("concatenate needs at least one array")
    first = arrays[0]
    for number, array in enumerate(arrays):
        if array.ndim != first.ndim:
            raise ValueError(
                f"{number}'th array has different number of axes (should have {array.ndim}, has {first.ndim})"
            )
        if _replaced(array.shape, axis) != _replaced(first.shape, axis):
            raise ValueError(f"{number}'th array has residual not matching other arrays")
    shape = list(first.shape)
    shape[axis] = sum(array.shape[axis] for array in arrays)
    result, start = _joined(arrays, shape, allocator), 0
    for array in arrays:
        stop = start + array.shape[axis]
        result[_replaced((slice(None),) * first.ndim, axis, slice(start, stop))] = array
        start = stop
    return result


def stack(arrays: Sequence[GPUArray], axis: int = 0, allocator: Allocator | None = None) -> GPUArray:
    """Join arrays of one shape and dtype along a new axis. Unless that is the first, the result is in Fortran order."""
    shape = arrays[0].shape
    if not arrays:  # which a GPUArray in place of a list refuses to answer, as under PyCUDA
        raise ValueError("need at least one array to stack")
    if any(array.shape != shape for array in arrays):
        raise ValueError("arrays must have the same shape")
    if not -1 <= axis <= len(shape):
        raise ValueError("invalid axis")
    axis %= len(shape) + 1
    result = _joined(arrays, (*shape[:axis], len(arrays), *shape[axis:]), allocator, "F" if axis else "C")
    for number, array in enumerate(arrays):
        result[(*[slice(None)] * axis, number)] = array
    return result
