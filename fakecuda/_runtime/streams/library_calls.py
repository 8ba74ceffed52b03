"""A call of a math library as work in a stream."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.memory import host_access
from fakecuda._runtime.memory.allocations import Allocation, StraySpan, require
from fakecuda._runtime.memory.spans import Span
from fakecuda._runtime.state import observers
from fakecuda._runtime.streams.work import Computation, Progress

if TYPE_CHECKING:
    from fakecuda._runtime.context.contexts import Context


class Use(NamedTuple):
    """A call's reading of one operand, or its writing."""

    operand: str
    span: Span
    writes: bool
    may_be_unwritten: bool = False  # what is read is only moved
    parts: Callable[[], Sequence[Span]] | None = None  # if it touches less than the span, such as a triangle

    def spans(self) -> Sequence[Span]:
        return self.parts() if self.parts and observers else [self.span]

    def memory(self, context: Context, accepts_freed: bool) -> Allocation:
        try:
            allocation = require(self.span, self.writes)
            if allocation.freed and not accepts_freed:
                raise StraySpan(self.span, f"{allocation} has been freed")
            if not (allocation.freed or context.space.holds(self.span.address)):
                raise CudaError(Code.INVALID_VALUE, f"this device has no access to {allocation}")
        except CudaError as error:
            error.detail = f"{self.operand}: {error.detail}"
            raise
        return allocation


class _Running(threading.local):
    call: LibraryCall | None = None


running = _Running()


class LibraryCall(Computation):
    """Its memory is checked again as it starts, since a graph can outlive what it was captured with."""

    reads: list[Span]
    writes: list[Span]

    def __init__(self, function: str, action: Callable[[], object], uses: list[Use]) -> None:
        reads, writes = ([span for use in uses if use.writes == kind for span in use.spans()] for kind in (False, True))
        super().__init__(f"call of {function}", action, reads, writes)
        self.function = function
        self.uses = uses

    def run(self, seconds: float) -> Progress:
        declared, self.uses, self.reads, self.writes = self.uses, [], [], []
        self._opened: list[Span] = []
        running.call = self
        try:
            for use in declared:
                self.add(use)
            return super().run(seconds)
        except CudaError as error:
            raise CudaError(error.code, f"{self.function}: {error.detail}") from None
        except MemoryError:
            raise CudaError(Code.OUT_OF_MEMORY, f"{self.function}: the host has too little memory") from None
        finally:
            running.call = None
            for span in self._opened:
                host_access.close_to_other_threads(span.address, span.extent)

    def add(self, use: Use) -> None:
        """While it runs, also for memory that it learns of only then."""
        try:
            allocation = use.memory(self.stream.context, accepts_freed=True)  # a free may be queued behind it
        except CudaError as error:
            for observer in observers:
                observer.strayed(self.function, use, self)
            raise CudaError(Code.ILLEGAL_ADDRESS, error.detail) from None
        if allocation.is_on_device and host_access.open_to_all_threads(use.span.address, use.span.extent):
            self._opened.append(use.span)
        self.uses.append(use)
        (self.writes if use.writes else self.reads).extend(use.spans())
