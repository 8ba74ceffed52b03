"""Marsaglia's xorwow: a shift register of five words, and a counter."""

from __future__ import annotations

import functools

import numpy as np

from fakecuda._math import DType, Values
from fakecuda.curand import _words
from fakecuda.curand._device_math import Normal
from fakecuda.curand._sequences.base import Draw, then
from fakecuda.curand._sequences.lanes import Recurrence, normal_of_words, skipped, subsequences

_LANES, _SUBSEQUENCE = 4096, 1 << 67
_COUNTER_STEP = 362437
_SEED_STEP = 3133713  # from lane to lane, in the ordering that seeds each


class Xorwow(Recurrence):
    def __init__(self, seed: int, offset: int, seeds_each_lane: bool) -> None:
        steps = offset // _LANES
        lanes = np.arange(_LANES if seeds_each_lane else 1, dtype=np.uint64)
        register, counter = _seeded(np.uint64(seed) + lanes * np.uint64(_SEED_STEP))
        step, jump = _matrices()
        register = _as_words(subsequences(skipped(_as_bits(register), step, steps, _product), jump, _LANES, _product))
        counter += np.uint32(steps * _COUNTER_STEP % 2**32)
        super().__init__(np.vstack([register, np.broadcast_to(counter, _LANES)]), offset)

    def _step(self, state: Values) -> Values:
        _shift(state)
        state[5] += _COUNTER_STEP
        words: Values = state[4] + state[5]
        return words

    def _normal_pairs(self, words: Values, dtype: DType, normal: Normal) -> Values:
        return normal_of_words(words, dtype, normal)

    def words(self, count: int) -> Draw:
        return self._take(count, 1)

    def uniform(self, count: int, dtype: DType) -> Draw:
        convert = _words.uniform_float if dtype == np.float32 else _words.uniform_double_of_pairs
        return then(self._take(count, dtype.itemsize // 4), convert)

    def normal(self, count: int, dtype: DType, normal: Normal) -> Draw:
        return then(self._take(count // 2, dtype.itemsize // 2), lambda words: normal_of_words(words, dtype, normal))


def _seeded(seeds: Values) -> tuple[Values, Values]:
    low = (seeds.astype(np.uint32) ^ np.uint32(0xAAD26B49)) * np.uint32(1099087573)
    high = ((seeds >> np.uint64(32)).astype(np.uint32) ^ np.uint32(0xF7DCEFDD)) * np.uint32(2591861531)
    register = [123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low]
    return np.array(register, np.uint32), 6615241 + low + high


def _shift(state: Values) -> None:
    oldest, newest = state[0] ^ state[0] >> 2, state[4]
    state[:4] = state[1:5]
    newest ^= newest << 4 ^ oldest ^ oldest << 1


@functools.cache
def _matrices() -> tuple[Values, Values]:
    """What one step does to the register's 160 bits, and what a whole subsequence does."""
    identity = np.eye(160, dtype=np.float32)
    _shift(register := _as_words(identity))
    step = _as_bits(register)
    return step, skipped(identity, step, _SUBSEQUENCE, _product)


def _product(left: Values, right: Values) -> Values:
    """Modulo 2. The bits are floats, for the speed of BLAS."""
    product: Values = ((left @ right).astype(np.uint8) & 1).astype(np.float32)
    return product


def _as_bits(register: Values) -> Values:
    return np.unpackbits(np.ascontiguousarray(register.T).view(np.uint8), 1).T.astype(np.float32)


def _as_words(bits: Values) -> Values:
    return np.ascontiguousarray(np.packbits(bits.T.astype(np.uint8), 1)).view(np.uint32).T.copy()
