"""A dependent launch that reads what the launch before it writes, and has not waited for that."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from fakecuda._checker.explain.checked_launch import CheckedLaunch, Explained, Report
from fakecuda._checker.reporting.callers import located
from fakecuda._checker.tracking.footprints import first_overlap
from fakecuda._checker.tracking.timeline import Operation
from fakecuda._ptx.ir import Space

_ADVICE = "call cudaGridDependencySynchronize() (griddepcontrol.wait) before the first read of that kernel's results"


def early_reads(launch: CheckedLaunch, primary: Operation) -> Iterator[Explained]:
    reads = launch.watch.early_reads()
    runs = np.array([(read["start"], read["end"], number) for number, read in enumerate(reads)], np.int64)
    for written in (access for access in primary.accesses if access.writes and reads):
        if overlap := first_overlap(runs, written.runs):
            read = reads[overlap.mark]
            report = Report(0, read["site"], read["thread"], read["block"], 0, 0, 0, overlap.address, 0, 1)
            location = launch.describe_address(Space.GLOBAL, overlap.address)
            message = f"reads {location.text} before it has waited for {primary.name}, which writes it"
            lines = launch.lines(report, "reads it") + written.lines_of(overlap.other_mark, f"{primary.name} writes it")
            causes = located(primary.call, f"{primary.name} was launched here")
            yield launch.finding(
                "missing-wait", message, _ADVICE, lines, report, causes=causes, related=location.allocation_site
            )
