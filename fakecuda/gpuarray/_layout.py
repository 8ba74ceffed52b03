"""Shapes and strides of new arrays and of views."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from fakecuda.compyte.array import c_contiguous_strides, f_contiguous_strides
from fakecuda.driver._errors import ArgumentError

if TYPE_CHECKING:
    from fakecuda.compyte.array import Strided

Dimensions: TypeAlias = tuple[int, ...]


def as_shape(shape: Any) -> Dimensions:
    """A shape from a sequence of lengths, or from one integer."""
    if not np.iterable(shape):
        assert hasattr(shape, "__index__"), f"a shape is an integer or a sequence of integers, not {shape!r}"
        return (operator.index(shape),)
    if iter(shape) is shape:
        return ()  # PyCUDA has used an iterator up before it keeps the shape
    try:
        return tuple(map(operator.index, shape))
    except TypeError:
        raise ArgumentError(f"the lengths in a shape must be integers, not {shape!r}") from None


def dense_strides(itemsize: int, shape: Dimensions, order: str) -> Dimensions:
    if order not in ("C", "F"):
        raise ValueError(f"invalid order: {order}")
    return (c_contiguous_strides if order == "C" else f_contiguous_strides)(itemsize, shape)


def strides_like(array: Any, itemsize: int, order: str) -> Dimensions:
    """For elements of `itemsize` in the shape of `array`. `order` is as in NumPy, but "K" keeps any gaps."""
    if order not in ("C", "F", "A", "K"):
        raise ValueError(f"Unsupported order: {order!r}")
    flags = array.flags
    if order == "K" and not flags.forc and array.ndim > 1:
        return tuple(abs(stride) * itemsize // array.dtype.itemsize for stride in array.strides)
    if order in ("A", "K"):
        order = "F" if flags.f_contiguous and not flags.c_contiguous else "C"
    return dense_strides(itemsize, array.shape, order)


def compact_strides(array: Strided) -> Dimensions:
    """Strides with no gaps, which keep the axes in the same order of density."""
    strides, stride = [0] * len(array.shape), array.dtype.itemsize
    for axis in sorted(range(len(strides)), key=lambda axis: (array.strides[axis], array.shape[axis])):
        strides[axis] = stride
        stride *= array.shape[axis]
    return tuple(strides)


def resolve_shape(shape: Sequence[int], size: int) -> Dimensions:
    """A shape for `size` elements, with its one -1 worked out."""
    if shape.count(-1) > 1:
        raise ValueError("can only specify one unknown dimension")
    resolved = tuple(size // -math.prod(shape) if length == -1 else length for length in shape)
    if math.prod(resolved) != size:
        raise ValueError("total size of new array must be unchanged")
    return tuple(map(int, resolved))


def reinterpret(array: Strided, itemsize: int) -> tuple[Dimensions, Dimensions]:
    """The shape and strides of the same bytes as elements of another size, which changes the densest axis."""
    if not array.shape:
        raise ValueError("a 0-d array cannot be viewed: it has no axis to resize")
    shape, strides = list(array.shape), list(array.strides)
    axis = min(range(len(shape)), key=lambda axis: abs(strides[axis]))
    shape[axis], left_over = divmod(shape[axis] * array.dtype.itemsize, itemsize)
    if left_over:
        raise ValueError("new type not compatible with array")
    strides[axis] = strides[axis] * itemsize // array.dtype.itemsize
    return tuple(shape), tuple(strides)


def select(array: Strided, index: Any) -> tuple[Dimensions, Dimensions, Any]:
    """The shape, strides and byte offset of `array[index]`, for integers, slices, None and one Ellipsis.

    As in PyCUDA, a slice that runs against its step is not empty, and None counts as an axis after an Ellipsis.
    """
    entries = index if isinstance(index, tuple) else (index,)
    if sum(entry is Ellipsis for entry in entries) > 1:
        raise IndexError("more than one ellipsis not allowed in index")
    remaining = list(zip(array.shape, array.strides, strict=True))
    axes: list[tuple[int, int]] = []
    offset: Any = 0
    for position, entry in enumerate(entries):
        if entry is None:
            axes.append((1, 0))
        elif entry is Ellipsis:
            skipped = len(remaining) - len(entries[position + 1 :])
            if skipped < 0:
                raise IndexError("invalid use of ellipsis in index")
            axes += remaining[:skipped]
            del remaining[:skipped]
        elif not isinstance(entry, slice | int | np.integer):
            raise IndexError(f"invalid subindex in axis {position}")
        elif not remaining:
            raise IndexError("too many axes in index")
        elif isinstance(entry, slice):
            length, stride = remaining.pop(0)
            start, stop, step = entry.indices(length)
            axes.append((len(range(0, abs(stop - start), abs(step))), stride * step))
            offset += stride * start
        else:
            length, stride = remaining.pop(0)
            if not -length <= entry < length:
                raise IndexError(f"subindex in axis {position} out of range")
            offset += stride * (entry % length)
    axes += remaining
    return tuple(length for length, _ in axes), tuple(stride for _, stride in axes), offset
