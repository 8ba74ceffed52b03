"""Explains a copy or memset that the runtime refused for its address, if that error ended the program.

One that the program catches is no finding, since tests provoke such errors on purpose.
"""

from __future__ import annotations

import sys
import traceback

from fakecuda._checker.reporting.callers import located
from fakecuda._checker.reporting.collector import Collector
from fakecuda._checker.reporting.findings import Finding, plural
from fakecuda._checker.shadow import regions
from fakecuda._checker.tracking.allocations import MemoryTracker
from fakecuda._compile.locations.callers import is_users_file
from fakecuda._runtime.memory.allocations import StraySpan


def report_fatal_refusal(collector: Collector, memory: MemoryTracker) -> None:
    error = getattr(sys, "last_value", None)
    if error is None or not isinstance(error.__context__, StraySpan):
        return
    span = error.__context__.span
    tracked = memory.nearest(span.address)
    if tracked is None or not regions.is_in_zone(span.address):
        return
    calls = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    lines = located(next((call for call in reversed(calls) if is_users_file(call[0])), None), "it is asked for here")
    what = f"a copy or memset of {plural(span.extent, 'byte')} at offset {span.address - tracked.address}"
    if freeing := located(tracked.freed_at, "the memory was freed here"):
        advice = "keep the allocation or GPUArray itself in a variable, and free it after its last use"
        message = f"{what} uses {tracked} that has been freed"
        finding = Finding("use-after-free", message, lines + freeing + tracked.allocation_site(), help=advice)
    else:
        advice = "check that sizes and offsets are in bytes, and that both sides have the same dtype"
        finding = Finding(
            "out-of-bounds", f"{what} does not fit in {tracked}", lines, tracked.allocation_site(), advice
        )
    collector.add(finding, lines)
