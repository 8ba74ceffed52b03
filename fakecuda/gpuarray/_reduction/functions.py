"""Reductions of whole arrays. Each result is a 0-d array on the device."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from fakecuda.compyte.array import get_common_dtype
from fakecuda.gpuarray._array import GPUArray
from fakecuda.gpuarray._reduction import builtin

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from fakecuda.driver import Stream
    from fakecuda.gpuarray._base import Allocator


def _or_default(dtype: DTypeLike | None, array: GPUArray) -> np.dtype[Any]:
    return array.dtype if dtype is None else np.dtype(dtype)


def sum(
    a: GPUArray, dtype: DTypeLike | None = None, stream: Stream | None = None, allocator: Allocator | None = None
) -> GPUArray:
    """The sum in `dtype`, by default the array's own: narrow integers wrap."""
    return builtin.total(_or_default(dtype, a), a.dtype)(GPUArray, a, stream=stream, allocator=allocator)


def dot(
    a: GPUArray,
    b: GPUArray,
    dtype: DTypeLike | None = None,
    stream: Stream | None = None,
    allocator: Allocator | None = None,
) -> GPUArray:
    """The sum of the elements' products, whatever the shapes."""
    reduction = builtin.dot(get_common_dtype(a, b) if dtype is None else np.dtype(dtype), a.dtype, b.dtype)
    return reduction(GPUArray, a, b, stream=stream, allocator=allocator)


def any(a: GPUArray, stream: Stream | None = None, allocator: Allocator | None = None) -> GPUArray:
    return GPUArray.any(a, stream, allocator)


def all(a: GPUArray, stream: Stream | None = None, allocator: Allocator | None = None) -> GPUArray:
    return GPUArray.all(a, stream, allocator)


def min(a: GPUArray, stream: Stream | None = None) -> GPUArray:
    """The least element that is not NaN."""
    return builtin.extreme("min", a.dtype)(GPUArray, a, stream=stream)


def max(a: GPUArray, stream: Stream | None = None) -> GPUArray:
    """The greatest element that is not NaN."""
    return builtin.extreme("max", a.dtype)(GPUArray, a, stream=stream)


def subset_sum(
    subset: GPUArray,
    a: GPUArray,
    dtype: DTypeLike | None = None,
    stream: Stream | None = None,
    allocator: Allocator | None = None,
) -> GPUArray:
    """`sum` over the indices in `subset`."""
    reduction = builtin.subset_total(_or_default(dtype, a), subset.dtype, a.dtype)
    return reduction(GPUArray, subset, a, stream=stream, allocator=allocator)


def subset_dot(
    subset: GPUArray,
    a: GPUArray,
    b: GPUArray,
    dtype: DTypeLike | None = None,
    stream: Stream | None = None,
    allocator: Allocator | None = None,
) -> GPUArray:
    """`dot` over the indices in `subset`."""
    reduction = builtin.subset_dot(_or_default(dtype, a), subset.dtype, a.dtype, b.dtype)
    return reduction(GPUArray, subset, a, b, stream=stream, allocator=allocator)


def subset_min(subset: GPUArray, a: GPUArray, stream: Stream | None = None) -> GPUArray:
    """`min` over the indices in `subset`."""
    return builtin.subset_extreme("min", a.dtype, subset.dtype)(GPUArray, subset, a, stream=stream)


def subset_max(subset: GPUArray, a: GPUArray, stream: Stream | None = None) -> GPUArray:
    """`max` over the indices in `subset`."""
    return builtin.subset_extreme("max", a.dtype, subset.dtype)(GPUArray, subset, a, stream=stream)
