"""Poisson's distribution as cuRAND samples it: from a table if the mean is small, and else from a normal number."""

from __future__ import annotations

import functools
import math

import numpy as np

from fakecuda._math import Failure, Values
from fakecuda.curand._library import Status

SMALLEST_NORMAL_MEAN, _LARGEST_MEAN = 2000, 400_000


def check_mean(mean: float) -> None:
    if not 0 < mean <= _LARGEST_MEAN:
        raise Failure(Status.CURAND_STATUS_OUT_OF_RANGE, f"lambda is {mean}, and must be in (0, {_LARGEST_MEAN}]")


def from_normal(normal: Values, mean: float) -> Values:
    return (math.sqrt(mean) * normal.astype(np.float64) + mean + 0.5).astype(np.uint32)


def by_search(uniform: Values, mean: float) -> Values:
    """It keeps the order of the numbers, which a quasirandom sequence needs."""
    first, probabilities = _probabilities(mean)
    outcomes: Values = first + np.searchsorted(probabilities.cumsum()[:-1], uniform)
    return outcomes


def by_aliases(uniform: Values, mean: float) -> Values:
    first, limits, aliases = square_histogram(mean)
    column = np.minimum((len(limits) * uniform).astype(np.intp), len(limits) - 1)
    return first + np.where(uniform < limits[column], column, aliases[column])


@functools.lru_cache(16)
def _probabilities(mean: float) -> tuple[int, Values]:
    """All that are not zero in a double, and the outcome that has the first."""
    outcomes = range(int(mean + 45 * math.sqrt(mean)) + 300)
    every = np.array([math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in outcomes])
    return int(np.flatnonzero(every)[0]), np.trim_zeros(every)


@functools.lru_cache(16)
def square_histogram(mean: float) -> tuple[int, Values, Values]:
    """Marsaglia's: a uniform number picks a column, or its alias if the number is past the column's limit.

    Any order of filling the columns gives the distribution. This one gives cuRAND's numbers.
    """
    first, probabilities = _probabilities(mean)
    heights = probabilities.tolist()
    count = len(heights)
    full = 1 / count
    limits, aliases = np.arange(1, count + 1) * full, np.arange(count, dtype=np.uint32)
    donors, columns = [column for column in range(count) if heights[column] >= full], list(range(count))
    while donors and len(columns) > len(donors):
        skipped = []
        for column in columns:
            if heights[column] >= full or not donors:
                skipped.append(column)
                continue
            limits[column], aliases[column] = column * full + heights[column], donors[-1]
            heights[donors[-1]] -= full - heights[column]
            if heights[donors[-1]] < full:
                donors.pop()
        columns = skipped
    return first, limits, aliases
