"""Philox-4x32-10, by Salmon and others: four words are a function of the seed, the lane and a counter."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from fakecuda._math import DType, Values
from fakecuda.curand import _poisson, _words
from fakecuda.curand._device_math import Normal
from fakecuda.curand._sequences.base import Draw, Sequence, then
from fakecuda.curand._sequences.lanes import normal_of_words, rows

_LANES = 65536
_MULTIPLIERS = np.array([[0xCD9E8D57], [0xD2511F53]], np.uint64)
_KEY_STEPS = np.array([[0x9E3779B9], [0xBB67AE85]], np.uint32)
_HALF = np.uint64(32)


class Philox(Sequence):
    """A lane makes four numbers at each turn. A call that ends among them leaves its counter for the next call."""

    def __init__(self, seed: int, offset: int) -> None:
        self.offset, self._position = offset, offset % (4 * _LANES)
        key = np.array([[seed % 2**32], [seed >> 32]], np.uint32)
        self._keys = [key + _KEY_STEPS * np.uint32(number) for number in range(10)]
        self._counters = np.full(_LANES, offset // (4 * _LANES), np.uint64)
        self._counters[: self._position // 4] += np.uint64(1)

    def words(self, count: int) -> Draw:
        return self._take(count, 1, lambda words: words)

    def uniform(self, count: int, dtype: DType) -> Draw:
        convert = _words.uniform_float if dtype == np.float32 else _words.uniform_double_of_pairs
        return self._take(count, dtype.itemsize // 4, convert)

    def normal(self, count: int, dtype: DType, normal: Normal) -> Draw:
        return self._take(count, dtype.itemsize // 4, lambda words: normal_of_words(words, dtype, normal))

    def poisson(self, count: int, mean: float) -> Draw:
        if mean < _poisson.SMALLEST_NORMAL_MEAN:
            return then(self.words(count), lambda words: _poisson.by_aliases(_words.uniform_double(words), mean))
        return then(self.normal(count, np.dtype(np.float32), Normal()), lambda each: _poisson.from_normal(each, mean))

    def _take(self, count: int, blocks_each: int, convert: Callable[[Values], Values]) -> Draw:
        """`convert` makes a turn's four numbers of its blocks."""
        start, skip = divmod(self._position, 4)
        whole, rest = divmod(skip + count, 4)
        self._position += count
        self.offset += whole  # cuRAND counts turns here, though it reads an offset as numbers

        def draw() -> Values:
            words = np.empty((whole + bool(rest), blocks_each, 4), np.uint32)
            for turns, lanes in rows(start, len(words), _LANES):
                for block in range(blocks_each):
                    words[turns, block] = self._blocks(lanes)
                    self._counters[lanes] += np.uint64(1)
            if rest:
                self._counters[(start + whole) % _LANES] -= np.uint64(blocks_each)
            return convert(words.reshape(-1))[skip : skip + count]

        return draw

    def _blocks(self, lanes: slice) -> Values:
        counters, numbers = self._counters[lanes], np.arange(lanes.start, lanes.stop)
        even = np.array([counters, numbers], np.uint32)
        odd = np.array([counters >> _HALF, np.zeros_like(counters)], np.uint32)
        for key in self._keys:
            products = even[::-1] * _MULTIPLIERS
            even, odd = (products >> _HALF).astype(np.uint32) ^ odd ^ key, products.astype(np.uint32)
        return np.stack([even[0], odd[0], even[1], odd[1]], -1)
