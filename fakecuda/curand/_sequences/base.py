"""What a generator asks of its algorithm."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable

from fakecuda._math import DType, Values
from fakecuda.curand._device_math import Normal

Draw = Callable[[], Values]


class Sequence(ABC):
    """Each method moves `offset` at once, as cuRAND's host code does, and returns what the stream is to run.

    That draws from the state which is on the device, so each launch of a graph draws again.
    """

    offset = 0

    @abstractmethod
    def words(self, count: int) -> Draw: ...

    @abstractmethod
    def uniform(self, count: int, dtype: DType) -> Draw: ...

    @abstractmethod
    def normal(self, count: int, dtype: DType, normal: Normal) -> Draw: ...

    @abstractmethod
    def poisson(self, count: int, mean: float) -> Draw: ...


def then(draw: Draw, convert: Callable[[Values], Values]) -> Draw:
    return lambda: convert(draw())
