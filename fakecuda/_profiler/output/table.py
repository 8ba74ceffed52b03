"""A profile as a short table for the terminal."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable

from fakecuda._profiler.columns import COLUMNS, duration, plural
from fakecuda._profiler.counters import Launch
from fakecuda._profiler.output.summaries import Summary, summarise

_COUNTERS = ("global_sectors", "global_efficiency", "shared_bank_conflicts", "mean_active_lanes", "flops")
_SHOWN = [COLUMNS[name] for name in (*_COUNTERS, "arithmetic_intensity")]
_MAX_KERNELS = 20
_MAX_ADVICE = 10
_NAME_WIDTH = 40


def table(launches: Iterable[Launch]) -> str:
    summaries = summarise(launches)
    if not summaries:
        return "no kernel was launched"
    by_size = sorted(summaries, key=lambda summary: -summary.seconds)
    shown = [each for each in summaries if any(each is large for large in by_size[:_MAX_KERNELS])]
    rows = [["kernel", "launches", *(column.title for column in _SHOWN), "est. time", "occupancy"], *map(_row, shown)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), occupancy])
        for name, *numbers, occupancy in rows
    ]
    if len(summaries) > len(shown):
        lines.append(f"and {plural(len(summaries) - len(shown), 'smaller kernel')}")
    weighted = (each for summary in by_size for each in _advice(summary))
    advice = [line for _, line in sorted(weighted, key=lambda each: -each[0])]
    lines += advice[:_MAX_ADVICE]
    if len(advice) > _MAX_ADVICE:
        lines.append(f"and {plural(len(advice) - _MAX_ADVICE, 'more piece')} of advice")
    return "\n".join("".join(each if each.isprintable() else "?" for each in line) for line in lines)


def _name(summary: Summary) -> str:
    name = summary.largest.kernel
    return name if len(name) <= _NAME_WIDTH else name[: _NAME_WIDTH - 3] + "..."


def _row(summary: Summary) -> list[str]:
    occupancy = summary.largest.occupancy
    limit = f" ({occupancy.limited_by})" if occupancy.share < 1 else ""
    counters = [column.text(summary.total) or "-" for column in _SHOWN]
    return [
        _name(summary),
        f"{summary.launches:,}",
        *counters,
        duration(summary.seconds),
        f"{occupancy.share:.0%}{limit}",
    ]


def _advice(summary: Summary) -> Iterable[tuple[float, str]]:
    if summary.unfinished:
        launches = plural(summary.unfinished, "launch", "es")
        yield math.inf, f"{_name(summary)}: {launches} stopped early, and counted until then"
    for advice in summary.largest.advice:
        file = f"{os.path.basename(advice.file)} " if advice.file else ""
        yield summary.weight_of(advice), f"{_name(summary)}: {file}{advice.message}"
