"""Finds copies, memsets and library calls that use an OpenGL buffer after it was unmapped. Its shadow finds kernels."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._checker.explain.addresses import UNMAPPED_ADVICE
from fakecuda._checker.reporting.callers import Caller, caller, located
from fakecuda._checker.reporting.collector import Collector
from fakecuda._checker.reporting.findings import Finding
from fakecuda._runtime.memory.allocations import OPENGL_BUFFER


class UnmappedBufferCheck(rt.Observer):
    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._unmapped_at: dict[rt.Allocation, Caller] = {}

    def returned(self, block: rt.Allocation, collected: bool) -> None:
        if block.label == OPENGL_BUFFER:
            self._unmapped_at[block] = caller()

    def lent(self, block: rt.Allocation, size: int) -> None:
        self._unmapped_at.pop(block, None)

    def released(self, allocation: rt.Allocation) -> None:
        self._unmapped_at.pop(allocation, None)

    def submitted(self, work: rt.Work) -> None:
        for span in (*work.reads, *work.writes) if self._unmapped_at else ():
            if (buffer := rt.find(span.address)) is not None and buffer in self._unmapped_at:
                lines = located(caller(), "it is asked for here")
                causes = located(self._unmapped_at[buffer], "the buffer was unmapped here")
                message = f"{work} uses a {buffer.size}-byte {OPENGL_BUFFER} that has been unmapped"
                self._collector.add(Finding("use-after-free", message, lines + causes, help=UNMAPPED_ADVICE), lines)
