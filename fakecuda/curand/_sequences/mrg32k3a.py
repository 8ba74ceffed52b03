"""L'Ecuyer's MRG32k3a: the difference of two recurrences of order three."""

from __future__ import annotations

import functools

import numpy as np

from fakecuda._math import DType, Values
from fakecuda.curand import _device_math
from fakecuda.curand._device_math import Normal
from fakecuda.curand._sequences.base import Draw, then
from fakecuda.curand._sequences.lanes import TWO_PI, Recurrence, skipped, subsequences

_LANES, _LEGACY_LANES, _SUBSEQUENCE = 81920, 4096, 1 << 76
_M1, _M2 = 4294967087, 4294944443
_MODULI = np.array([_M1, _M2], np.uint64).reshape(2, 1, 1)
_WEIGHTS = np.array([[-810728, 1403580, 0], [-1370589, 0, 527612]])  # of each recurrence's values, oldest first
_TO_UNIFORM, _TO_WORD = 2.3283065498378288e-10, 1.000000048662


class Mrg32k3a(Recurrence):
    def __init__(self, seed: int, offset: int, is_legacy: bool) -> None:
        lanes = _LEGACY_LANES if is_legacy else _LANES
        low, high = (seed % 2**32 ^ 0x55555555, seed >> 32 ^ 0xAAAAAAAA) if seed else (1, 1)
        first = np.array([[low, high, low], [high, low, high]], np.uint64)[..., None] * np.uint64(12345) % _MODULI
        step, jump = _matrices()
        state = subsequences(skipped(first, step, offset // lanes, _product), jump, lanes, _product)
        super().__init__(state.astype(np.int64), offset)

    def _step(self, state: Values) -> Values:
        """Its words are from 1 to the first modulus."""
        one, other = state
        newest = (
            (_WEIGHTS[0, 0] * one[0] + _WEIGHTS[0, 1] * one[1]) % _M1,
            (_WEIGHTS[1, 0] * other[0] + _WEIGHTS[1, 2] * other[2]) % _M2,
        )
        state[:, :2] = state[:, 1:]
        one[2], other[2] = newest
        difference = newest[0] - newest[1]
        words: Values = (difference + _M1 * (difference <= 0)).astype(np.uint32)
        return words

    def _normal_pairs(self, words: Values, dtype: DType, normal: Normal) -> Values:
        return _device_math.box_muller(_uniform(words, dtype), normal, TWO_PI if dtype == np.float32 else 2)

    def words(self, count: int) -> Draw:
        return then(self._take(count, 1), lambda words: np.minimum(words * _TO_WORD, 2**32 - 1).astype(np.uint32))

    def uniform(self, count: int, dtype: DType) -> Draw:
        return then(self._take(count, 1), lambda words: _uniform(words, dtype))

    def normal(self, count: int, dtype: DType, normal: Normal) -> Draw:
        return then(self._take(count // 2, 2), lambda words: self._normal_pairs(words, dtype, normal))


def _uniform(words: Values, dtype: DType) -> Values:
    return (words * _TO_UNIFORM).astype(dtype)


@functools.cache
def _matrices() -> tuple[Values, Values]:
    """What one step does to each recurrence, and what a whole subsequence does."""
    step = np.array([[[0, 1, 0], [0, 0, 1], weights] for weights in _WEIGHTS % [[_M1], [_M2]]], np.uint64)
    return step, skipped(step, step, _SUBSEQUENCE - 1, _product)


def _product(left: Values, right: Values) -> Values:
    product: Values = sum(left[:, :, [index]] * right[:, [index]] % _MODULI for index in range(3)) % _MODULI
    return product
