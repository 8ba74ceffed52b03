"""Finds copies, memsets and library calls that use an OpenGL object after it was unmapped.

A buffer's shadow finds kernels.
"""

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

    def remapped(self, memory: rt.Allocation, is_mapped: bool) -> None:
        if is_mapped:
            self._unmapped_at.pop(memory, None)
        else:
            self._unmapped_at[memory] = caller()

    def released(self, allocation: rt.Allocation) -> None:
        self._unmapped_at.pop(allocation, None)

    def submitted(self, work: rt.Work) -> None:
        for span in (*work.reads, *work.writes) if self._unmapped_at else ():
            if (memory := rt.find(span.address)) is not None and memory in self._unmapped_at:
                noun = "buffer" if memory.label == OPENGL_BUFFER else "image"
                lines = located(caller(), "it is asked for here")
                causes = located(self._unmapped_at[memory], f"the {noun} was unmapped here")
                message = f"{work} uses a {memory.size}-byte OpenGL {noun} that has been unmapped"
                self._collector.add(Finding("use-after-free", message, lines + causes, help=UNMAPPED_ADVICE), lines)
