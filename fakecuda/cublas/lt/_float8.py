"""Products of 8-bit floats on tensor cores that keep 13 bits of fraction in a sum, as those before Blackwell do."""

from __future__ import annotations

import numpy as np

from fakecuda._executor.hopper.float8_products import add_product
from fakecuda._math import Values
from fakecuda._math.elements import E5M2

_LINES, _TERMS, _TERMS_OF_A_WORD = 16, 32, 4  # of one instruction
_PROMOTED_TERMS = 128  # as in CUTLASS


def narrow_product(a: Values, b: Values, is_fast: bool) -> Values:
    """Of batches of stored elements, each [term, line]. Unless it is fast, the sums move to floats at intervals."""
    (count, _, m), n = a.shape, b.shape[-1]
    left, right = _words(a), _words(b)
    sums = np.zeros((count, right.shape[-1], left.shape[-1]), np.float32)
    interval = left.shape[1] if is_fast else _PROMOTED_TERMS // _TERMS_OF_A_WORD
    for item in range(count):
        add_product(left[item], a.dtype == E5M2, right[item], b.dtype == E5M2, interval, sums[item])
    return sums[:, :n, :m].swapaxes(1, 2)


def _words(stored: Values) -> Values:
    """Each [word, line], padded with zeros to whole instructions."""
    count, terms, lines = stored.shape
    padded = np.zeros((count, lines + -lines % _LINES, terms + -terms % _TERMS), np.uint8)
    padded[:, :lines, :terms] = stored.view(np.uint8).swapaxes(1, 2)
    return np.ascontiguousarray(padded.view(np.uint32).swapaxes(1, 2))
