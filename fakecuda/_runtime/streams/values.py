"""Work that writes a word of memory, or waits until one has a value."""

from __future__ import annotations

import ctypes
import enum
from typing import NamedTuple

from fakecuda._runtime.errors import invalid_value, member, not_supported
from fakecuda._runtime.memory.allocations import require
from fakecuda._runtime.memory.spans import Span
from fakecuda._runtime.streams.work import Access, Progress, Work

_FLUSH = 1 << 30  # a wait's flag
_BARRIER_SCOPES = range(2)


class StepType(enum.IntEnum):
    WAIT_32 = 1
    WRITE_32 = 2
    FLUSH_REMOTE_WRITES = 3
    WAIT_64 = 4
    WRITE_64 = 5
    BARRIER = 6

    @property
    def size(self) -> int:
        return 8 if self in (StepType.WAIT_64, StepType.WRITE_64) else 4


class Comparison(enum.IntEnum):
    GEQ = 0
    EQ = 1
    AND = 2
    NOR = 3


class Step(NamedTuple):
    """One operation of a batch."""

    type: StepType
    address: int = 0
    value: int = 0
    flags: int = 0

    def work(self) -> ValueWork | None:
        """A barrier needs none: here a stream's writes are always seen in their order."""
        is_wait = self.type in (StepType.WAIT_32, StepType.WAIT_64)
        if self.type is StepType.FLUSH_REMOTE_WRITES or (is_wait and self.flags & _FLUSH):
            raise not_supported("the device cannot flush remote writes")
        if self.type is not StepType.BARRIER:
            return ValueWait(self) if is_wait else ValueWrite(self)
        if self.flags not in _BARRIER_SCOPES:
            raise invalid_value(f"{self.flags:#x} is not a type of memory barrier")
        return None


class ValueWork(Work):
    is_kernel = False

    def __init__(self, step: Step) -> None:
        if step.address % (size := step.type.size):
            raise invalid_value(f"the address {step.address:#x} is not a multiple of {size}")
        self.span, self.value = Span(step.address, size), step.value
        self.allocation = require(self.span)
        self.held = (self.allocation.pages,)  # a wait can outlast the memory
        self._word = (ctypes.c_uint64 if size == 8 else ctypes.c_uint32).from_address(step.address)

    def accesses(self) -> list[Access]:
        """Streams are meant to share the word with no event between them."""
        return []


class ValueWrite(ValueWork):
    name = "write of a value"

    def __init__(self, step: Step) -> None:
        if step.flags:  # a GPU also refuses the one that leaves out the barrier
            raise invalid_value(f"{step.flags:#x} is not a flag for writing a value")
        super().__init__(step)
        self.allocation.check_span(self.span, writes=True)
        self.writes = (self.span,)

    def run(self, seconds: float) -> Progress:
        self._word.value = self.value
        return Progress.DONE


class ValueWait(ValueWork):
    name = "wait for a value"

    def __init__(self, step: Step) -> None:
        self._comparison = member(Comparison, step.flags)
        super().__init__(step)
        self.reads = (self.span,)

    def is_satisfied_by(self, word: int) -> bool:
        modulus = 1 << 8 * self.span.width
        if self._comparison is Comparison.GEQ:  # it is cyclic, so that a counter may wrap
            return (word - self.value) % modulus < modulus // 2
        if self._comparison is Comparison.EQ:
            return word == self.value
        if self._comparison is Comparison.AND:
            return bool(word & self.value)
        return word | self.value != modulus - 1

    def run(self, seconds: float) -> Progress:
        return Progress.DONE if self.is_satisfied_by(self._word.value) else Progress.STUCK

    def whereabouts(self) -> str:
        return (
            f"a stream's wait for {self._comparison.name} {self.value} at {self.span.address:#x}, in {self.allocation}"
        )
