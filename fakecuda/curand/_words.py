"""Random words as uniform numbers, and as tails of the normal distribution, rounded as cuRAND rounds them."""

from __future__ import annotations

import numpy as np

from fakecuda._math import DType, Values


def uniform_float(words: Values) -> Values:
    return _high_half(words).astype(np.float32) * np.float32(2**-32) + np.float32(2**-33)


def uniform_double(words: Values) -> Values:
    if words.itemsize == 8:
        return (words >> np.uint64(11)).astype(np.float64) * 2**-53 + 2**-54
    return words.astype(np.float64) * 2**-32 + 2**-32


def uniform_double_of_pairs(words: Values) -> Values:
    """From each two neighbours on the last axis."""
    bits = words[..., 0::2] ^ words[..., 1::2].astype(np.uint64) << np.uint64(21)
    uniform: Values = bits.astype(np.float64) * 2**-53 + 2**-54
    return uniform


def tails(words: Values, dtype: DType) -> Values:
    """The area beyond each word in the nearer tail, which is negative for the lower one."""
    words, bits = (words >> np.uint64(11), 53) if words.itemsize == dtype.itemsize == 8 else (_high_half(words), 32)
    is_upper = words > words.dtype.type(1 << bits - 1)
    area = np.where(is_upper, words.dtype.type((1 << bits) - 1) - words, words).astype(dtype)
    area = area * dtype.type(2.0**-bits) + dtype.type(2.0 ** -(bits + 1))
    signed: Values = np.where(is_upper, area, -area)
    return signed


def _high_half(words: Values) -> Values:
    return (words >> np.uint64(32)).astype(np.uint32) if words.itemsize == 8 else words
