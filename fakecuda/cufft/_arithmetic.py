"""A transform's values, by scipy.fft. None is normalised. The first axis of each operand is the batch."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from fakecuda._math import DType, Operand, Values, narrow, scipy, widen
from fakecuda._settings import settings
from fakecuda.cufft._transforms import FORWARD, INVERSE, Transform

# At these lengths an H100's single-precision C2R uses two imaginary parts that should be zero. At others it does not.
_LENGTHS_THAT_READ_ALL = (8192, 16384)
_CACHED_BYTES = 1 << 19


class Arithmetic:
    def __init__(self, transform: Transform, direction: int) -> None:
        self._fft = scipy("fft")
        self._transform, self._direction = transform, direction
        self._axes = tuple(range(1, len(transform.lengths) + 1))

    def run(self, source: Operand, target: Operand) -> None:
        """A few of the batch at a time, so that the copy to or from SciPy's array stays in the cache."""
        batch = step = source.shape[0]
        if not source.span.overlaps(target.span):
            step = max(1, _CACHED_BYTES * settings.threads // (math.prod(source.shape[1:]) * source.dtype.itemsize))
        for first in range(0, batch, step):
            self._run(*(_part(operand, first, min(step, batch - first)) for operand in (source, target)))

    def _run(self, source: Operand, target: Operand) -> None:
        if self._transform.direction == INVERSE:
            self._complex_to_real(source, target)
        elif self._transform.is_half:
            target.store(self._complex(source.load(), self._axes)[..., : target.shape[-1]])
        elif self._transform.direction == FORWARD:
            target.store(self._fft.rfftn(source.load(), axes=self._axes, workers=settings.threads))
        else:
            target.store(source.load())
            self._in_place(target, self._axes)

    def _complex_to_real(self, source: Operand, target: Operand) -> None:
        # cuFFT drops each axis of length 1, so another may be the one whose second half is implied.
        *outer, last = [axis for axis in self._axes if target.shape[axis] > 1] or self._axes[:1]
        length = target.shape[last]
        source = source._replace(shape=(*source.shape[:last], length // 2 + 1, *source.shape[last + 1 :]))
        if outer:
            self._in_place(source, tuple(outer))
        half = np.moveaxis(source.load(), last, -1)
        if self._transform.is_half:
            values = self._complex(np.concatenate([half, half[..., -2:0:-1].conj()], axis=-1), (-1,)).real
        else:
            values = self._fft.irfft(half, length, norm="forward", workers=settings.threads)
            is_dense = source.strides[last] == target.strides[last] == 1
            if half.dtype == np.complex64 and length in _LENGTHS_THAT_READ_ALL and is_dense:
                first, middle = half[..., :1].imag, half[..., -1:].imag
                if first.any() or middle.any():
                    values[..., 0::2] -= middle + first
                    values[..., 1::2] -= middle - first
        target.store(np.moveaxis(values, -1, last))

    def _in_place(self, operand: Operand, axes: tuple[int, ...]) -> None:
        operand.store(self._complex(operand.load(), axes))  # which copies nothing if SciPy has overwritten the view

    def _complex(self, values: Values, axes: tuple[int, ...]) -> Values:
        if not self._transform.is_half:
            return self._by_scipy(values, axes)
        for axis in axes:
            values = np.moveaxis(self._in_rounded_passes(np.moveaxis(values, axis, -1)), -1, axis)
        return values

    def _by_scipy(self, values: Values, axes: tuple[int, ...]) -> Values:
        function, norm = (self._fft.fftn, "backward") if self._direction == FORWARD else (self._fft.ifftn, "forward")
        result: Values = function(values, axes=axes, norm=norm, overwrite_x=True, workers=settings.threads)
        return result

    def _in_rounded_passes(self, values: Values) -> Values:
        """Along the last axis. SciPy has no half precision, and one rounding would be five times as exact as a GPU."""
        *batch, length = values.shape
        dtype = self._transform.complex_type
        if length == 1:
            return values
        halves = _rounded(self._by_scipy(values.reshape(*batch, 2, -1), (-2,)), dtype)
        twiddles = _rounded(np.exp(self._direction * 2j * np.pi / length * np.arange(length // 2)), dtype)
        halves[..., 1, :] = _rounded(halves[..., 1, :] * twiddles, dtype)
        return self._in_rounded_passes(halves).swapaxes(-1, -2).reshape(values.shape)


def _part(operand: Operand, first: int, count: int) -> Operand:
    address = operand.address + first * operand.strides[0] * operand.dtype.itemsize
    return operand._replace(address=address, shape=(count, *operand.shape[1:]))


def _rounded(values: Any, dtype: DType) -> Values:
    return widen(narrow(values, dtype))
