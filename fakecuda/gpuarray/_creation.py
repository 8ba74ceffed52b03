"""New arrays."""

from __future__ import annotations

import copyreg
import math
import sys
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from fakecuda.driver import mem_alloc
from fakecuda.elementwise import _movement
from fakecuda.gpuarray._array import GPUArray
from fakecuda.gpuarray._base import Allocator
from fakecuda.gpuarray._layout import compact_strides, strides_like

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from fakecuda.driver import Stream


def to_gpu(ary: Any, allocator: Allocator = mem_alloc) -> GPUArray:
    """A copy of a NumPy array on the device, with its axes in the same order of density."""
    result = GPUArray(ary.shape, ary.dtype, allocator, strides=compact_strides(ary))
    result.set(ary)
    return result


def to_gpu_async(ary: Any, allocator: Allocator = mem_alloc, stream: Stream | None = None) -> GPUArray:
    """`to_gpu` as work in a stream."""
    result = GPUArray(ary.shape, ary.dtype, allocator, strides=compact_strides(ary))
    result.set_async(ary, stream)
    return result


# Pickles name the function that restores them, so they must name its public place.
to_gpu.__module__ = GPUArray.__module__ = __package__
if sys.modules.get("pycuda") is sys.modules["fakecuda"]:  # libraries tell kinds of arrays apart by this name
    GPUArray.__module__ = "pycuda.gpuarray"
copyreg.pickle(GPUArray, lambda array: (to_gpu, (array.get(),)))


def _zeroed(array: GPUArray) -> GPUArray:
    return array.fill(np.zeros((), array.dtype))


def _set_to_one(array: GPUArray) -> GPUArray:
    return array.fill(np.ones((), array.dtype))


def zeros(shape: Any, dtype: DTypeLike = np.float64, allocator: Allocator = mem_alloc, order: str = "C") -> GPUArray:
    return _zeroed(GPUArray(shape, dtype, allocator, order=order))


def ones(shape: Any, dtype: DTypeLike = np.float64, allocator: Allocator = mem_alloc, order: str = "C") -> GPUArray:
    return _set_to_one(GPUArray(shape, dtype, allocator, order=order))


def empty_like(other_ary: GPUArray, dtype: DTypeLike | None = None, order: str = "K") -> GPUArray:
    """An array of the same shape and allocator. `order` is as in NumPy, but "K" keeps any gaps in the strides."""
    wanted = np.dtype(other_ary.dtype if dtype is None else dtype)
    strides = strides_like(other_ary, wanted.itemsize, order)
    return GPUArray(other_ary.shape, wanted, other_ary.allocator, strides=strides)


def zeros_like(other_ary: GPUArray, dtype: DTypeLike | None = None, order: str = "K") -> GPUArray:
    return _zeroed(empty_like(other_ary, dtype, order))


def ones_like(other_ary: GPUArray, dtype: DTypeLike | None = None, order: str = "K") -> GPUArray:
    return _set_to_one(empty_like(other_ary, dtype, order))


def _arange_arguments(positional: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
    given = {}
    if isinstance(positional[-1], np.dtype):
        given["dtype"], positional = positional[-1], positional[:-1]
    if not positional:
        raise ValueError("stop argument required")
    if len(positional) > 3:
        raise ValueError("too many arguments")
    given.update(zip(["stop"] if len(positional) == 1 else ["start", "stop", "step"], positional, strict=False))
    for name in keywords:
        if name not in ("start", "stop", "step", "dtype"):
            raise ValueError(f"unexpected keyword argument '{name}'")
        if given.get(name) is not None:
            raise ValueError(f"may not specify '{name}' by position and keyword")
    return {name: value for name, value in (given | keywords).items() if value is not None}


def arange(*args: Any, **kwargs: Any) -> GPUArray:
    """`arange([start,] stop[, step][, dtype])`. The bounds are converted to the dtype before the length is found."""
    given = _arange_arguments(args, kwargs)
    bounds = given.get("start", 0), given.get("stop"), given.get("step", 1)
    dtype = np.dtype(given["dtype"]) if "dtype" in given else np.array(bounds).dtype
    if "dtype" not in given and dtype != np.float32:
        message = "behavior change: arange guessed dtype other than float32. suggest specifying explicit dtype."
        warnings.warn(message, stacklevel=2)
    start, stop, step = map(dtype.type, bounds)
    result = GPUArray(math.ceil((stop - start) / step), dtype)
    _movement.arange(dtype)(result, start, step, over=result)
    return result
