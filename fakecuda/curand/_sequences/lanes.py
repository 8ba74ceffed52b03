"""A GPU's threads each have a subsequence, a lane, and fill the output in turn. A call goes on where the last ended."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from fakecuda._math import DType, Values
from fakecuda.curand import _device_math, _poisson, _words
from fakecuda.curand._device_math import Normal
from fakecuda.curand._sequences.base import Draw, Sequence, then

Multiply = Callable[[Values, Values], Values]
TWO_PI = float(np.float32(2 * np.pi))


def rows(start: int, count: int, lanes: int) -> Iterator[tuple[slice, slice]]:
    """Items of the output, and the lanes that make them, with no lane twice in a row."""
    done = 0
    while done < count:
        first = (start + done) % lanes
        length = min(count - done, lanes - first)
        yield slice(done, done + length), slice(first, first + length)
        done += length


def normal_of_words(words: Values, dtype: DType, normal: Normal) -> Values:
    """Box and Muller's pairs, from two words for floats and four for doubles."""
    if dtype == np.float64:
        return _device_math.box_muller(_words.uniform_double_of_pairs(words), normal, 2)
    pairs = words.astype(np.float32)
    pairs[..., 0::2] = _words.uniform_float(words[..., 0::2])
    return _device_math.box_muller(pairs, normal, TWO_PI * 2**-32, TWO_PI * 2**-33)


def skipped(states: Values, step: Values, steps: int, multiply: Multiply) -> Values:
    """For a linear generator, whose states are the columns."""
    while steps:
        if steps & 1:
            states = multiply(step, states)
        step, steps = multiply(step, step), steps >> 1
    return states


def subsequences(state: Values, jump: Values, count: int, multiply: Multiply) -> Values:
    while (known := state.shape[-1]) < count:
        state, jump = np.concatenate([state, multiply(jump, state[..., : count - known])], -1), multiply(jump, jump)
    return state


class Recurrence(Sequence):
    """A lane makes one item at each turn: a number, or a pair of normal ones."""

    def __init__(self, state: Values, offset: int) -> None:
        """`state` has a column for each lane, and has skipped the whole rows of the offset."""
        self._state, self.lanes, self.offset = state, state.shape[-1], offset
        self._step_lanes(slice(offset % self.lanes))
        # A large Poisson mean takes one number of a normal pair, and keeps the other for the lane's next.
        self._has_spare, self._spare = np.zeros(self.lanes, bool), np.zeros((self.lanes, 2), np.uint32)

    @abstractmethod
    def _step(self, state: Values) -> Values:
        """Advances the lanes in place, and returns a word of each."""

    @abstractmethod
    def _normal_pairs(self, words: Values, dtype: DType, normal: Normal) -> Values: ...

    def _step_lanes(self, lanes: slice | Values) -> Values:
        state = self._state[..., lanes]
        words = self._step(state)
        self._state[..., lanes] = state
        return words

    def _take(self, count: int, words_each: int) -> Draw:
        start, self.offset = self.offset, self.offset + count

        def draw() -> Values:
            words = np.empty((count, words_each), np.uint32)
            for items, lanes in rows(start, count, self.lanes):
                for column in range(words_each):
                    words[items, column] = self._step_lanes(lanes)
            return words

        return draw

    def poisson(self, count: int, mean: float) -> Draw:
        if mean < _poisson.SMALLEST_NORMAL_MEAN:
            return then(self.words(count), lambda words: _poisson.by_aliases(_words.uniform_double(words), mean))
        start, self.offset = self.offset, self.offset + count

        def draw() -> Values:
            words, is_second = np.empty((count, 2), np.uint32), np.empty(count, bool)
            for items, lanes in rows(start, count, self.lanes):
                fresh = lanes.start + np.flatnonzero(~self._has_spare[lanes])
                self._spare[fresh] = np.stack([self._step_lanes(fresh), self._step_lanes(fresh)], -1)
                words[items], is_second[items] = self._spare[lanes], self._has_spare[lanes]
                self._has_spare[lanes] ^= True
            first, second = self._normal_pairs(words, np.dtype(np.float32), Normal()).T
            return _poisson.from_normal(np.where(is_second, second, first), mean)

        return draw
