"""The algorithms that make every number of one word, and their normal numbers by the inverse of the distribution."""

from __future__ import annotations

import math

import numpy as np

from fakecuda._math import DType, Values
from fakecuda.curand import _device_math, _nvidia, _poisson, _words
from fakecuda.curand._device_math import Normal
from fakecuda.curand._library import Ordering, RngType, types
from fakecuda.curand._sequences.base import Draw, Sequence, then

_FLOAT = np.dtype(np.float32)


class _ByInversion(Sequence):
    # For Poisson's distribution. A smaller mean has a square histogram, and a larger one a normal number.
    _smallest_searched_mean: float = 0
    _largest_searched_mean = math.nextafter(_poisson.SMALLEST_NORMAL_MEAN, 0)

    def uniform(self, count: int, dtype: DType) -> Draw:
        return then(self.words(count), _words.uniform_float if dtype == _FLOAT else _words.uniform_double)

    def normal(self, count: int, dtype: DType, normal: Normal) -> Draw:
        return then(self.words(count), lambda words: _device_math.inverse_cdf(_words.tails(words, dtype), normal))

    def poisson(self, count: int, mean: float) -> Draw:
        if mean > self._largest_searched_mean:
            return self._poisson_from_normal(count, mean)
        look_up = _poisson.by_aliases if mean < self._smallest_searched_mean else _poisson.by_search
        return then(self.words(count), lambda words: look_up(_words.uniform_double(words), mean))

    def _poisson_from_normal(self, count: int, mean: float) -> Draw:
        return then(self.normal(count, _FLOAT, Normal()), lambda each: _poisson.from_normal(each, mean))


class _Twister(_ByInversion):
    """NVIDIA's host generator has the tables, and gives a GPU's words."""

    _rng_type: int
    _kept: Values = np.empty(0, np.uint32)  # they come before the source's

    def __init__(self, seed: int, is_legacy: bool) -> None:
        self._source = _nvidia.NvidiaGenerator(self._rng_type)
        self._source.call("curandSetPseudoRandomGeneratorSeed", seed)
        if is_legacy:
            self._source.call("curandSetGeneratorOrdering", Ordering.CURAND_ORDERING_PSEUDO_LEGACY)

    def words(self, count: int) -> Draw:
        words = np.empty(count, np.uint32)
        kept, self._kept = self._kept[:count], self._kept[count:]
        words[: len(kept)] = kept
        self._source.call("curandGenerate", words[len(kept) :].ctypes.data, count - len(kept))
        self.offset += count - len(kept)
        return lambda: words


class Mtgp32(_Twister):
    _rng_type = RngType.CURAND_RNG_PSEUDO_MTGP32
    _smallest_searched_mean, _largest_searched_mean = 32, 8000

    def __init__(self, seed: int, is_legacy: bool, earlier: Mtgp32 | None) -> None:
        """A GPU makes a round of words at a time, and hands out the rest of the last even after a new seed."""
        super().__init__(seed, is_legacy)
        if earlier is not None:
            self._kept = earlier.words(len(earlier._kept) + -earlier.offset % (256 * (64 if is_legacy else 192)))()


class Mt19937(_Twister):
    _rng_type = RngType.CURAND_RNG_PSEUDO_MT19937
    _smallest_searched_mean = _poisson.SMALLEST_NORMAL_MEAN

    def uniform(self, count: int, dtype: DType) -> Draw:
        return then(self.words(count), lambda words: ((words + 0.5) * 2**-32).astype(dtype))

    def _poisson_from_normal(self, count: int, mean: float) -> Draw:
        """It alone scales in single precision."""
        scaled = self.normal(count, _FLOAT, Normal(mean, math.sqrt(mean)))
        return then(scaled, lambda each: (each + np.float32(0.5)).astype(np.uint32))


class Sobol(_ByInversion):
    """The output has all the points' first coordinates, then all their second ones."""

    def __init__(self, bits: int, is_scrambled: bool, dimensions: int, offset: int) -> None:
        vector_set = f"CURAND_{'SCRAMBLED_' * is_scrambled}DIRECTION_VECTORS_{bits}_JOEKUO6"
        self._vectors = _nvidia.direction_vectors(bits, types.curandDirectionVectorSet_t[vector_set])[:dimensions]
        self._origin = _nvidia.scramble_constants(bits)[:dimensions] * is_scrambled
        self._bits, self.offset = bits, offset
        if bits == 32:
            self._smallest_searched_mean, self._largest_searched_mean = 10, 8000

    def words(self, count: int) -> Draw:
        length, vectors = count // len(self._vectors), self._vectors
        start, self.offset = self.offset % 2**self._bits, self.offset + length

        def draw() -> Values:
            """A point is the sum of the vectors that its index selects in Gray's code, so the next differs by one."""
            selected = [bit for bit in range(self._bits) if (start ^ start >> 1) >> bit & 1]
            points = np.empty((len(vectors), length), vectors.dtype)
            points[:, 0] = self._origin ^ np.bitwise_xor.reduce(vectors[:, selected], 1)
            for bit in range(self._bits):  # the lowest that is set in the index; the last also serves a wrap
                period = 1 << min(bit + 1, self._bits - 1)
                if (first := ((1 << bit) - start - 1) % period + 1) < length:
                    points[:, first :: min(period, length)] = vectors[:, [bit]]
            return np.bitwise_xor.accumulate(points, 1, out=points)

        return draw
