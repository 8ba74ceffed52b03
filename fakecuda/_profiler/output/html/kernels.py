"""The table of kernels, the advice, and each kernel's source with its counters."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from fakecuda._profiler.columns import COLUMNS, Column, duration, plural, shape
from fakecuda._profiler.counters import Advice, Counters, Occupancy, SourceLine
from fakecuda._profiler.output.html.markup import ESTIMATE, Content, tag
from fakecuda._profiler.output.summaries import Summary

_GROUPS = {
    "Global memory": ("global_requests", "global_sectors", "global_efficiency"),
    "Shared memory": ("shared_requests", "shared_bank_conflicts"),
    "Warps": ("instructions", "mean_active_lanes", "divergent_branches", "barriers"),
    "Arithmetic": ("flops", "tensor_flops", "arithmetic_intensity", "atomics"),
}
_MAX_ADVICE = 8


class _Columns:
    """Those that are not empty in every row."""

    def __init__(self, rows: Iterable[Counters]) -> None:
        self._rows = list(rows)
        groups = {title: [COLUMNS[name] for name in names if self._greatest(name)] for title, names in _GROUPS.items()}
        self._groups = {title: columns for title, columns in groups.items() if columns}
        self._scales = {name: self._greatest(name) for name in ("global_sectors", "instructions")}

    def _greatest(self, name: str) -> float:
        return max((row[name] or 0 for row in self._rows), default=0)

    def heading(self, before: Content, after: Content = None) -> Content:
        groups = (tag("th.group.first", title, colspan=len(columns)) for title, columns in self._groups.items())
        titles = (tag(f"th.{edge}", column.title, title=column.meaning) for column, edge in self._each())
        return tag("thead", tag("tr", before, groups, after), tag("tr", titles))

    def cells(self, counters: Counters) -> Iterator[Content]:
        for column, edge in self._each():
            scale, value = self._scales.get(column.counter), counters[column.counter]
            bar = f"--share:{value / scale:.0%}" if scale and value else None
            yield tag(
                f"td.{edge}.{_verdict(column, counters)}.{'bar' if bar else ''}", column.text(counters), style=bar
            )

    def _each(self) -> Iterator[tuple[Column, str]]:
        for columns in self._groups.values():
            yield from ((column, "" if position else "first") for position, column in enumerate(columns))


def _verdict(column: Column, counters: Counters) -> str:
    value = counters[column.counter]
    if value and column.counter == "shared_bank_conflicts":
        share = counters.shared_requests / (counters.shared_requests + value)
    elif value and column.counter in ("global_efficiency", "mean_active_lanes"):
        share = value / 32 if column.counter == "mean_active_lanes" else value
    else:
        return ""
    return "bad" if share <= 0.5 else "poor" if share < 0.85 else ""


def badge(number: int) -> Content:
    return tag("span.badge", str(number))


def overview(summaries: Mapping[int, Summary]) -> Content:
    columns = _Columns(summary.total for summary in summaries.values())
    before = tag("th.name", "Kernel", rowspan=2), tag("th", "Launches", rowspan=2)
    rows = (
        tag(
            "tr",
            tag("td.name", badge(number), tag("a", summary.largest.kernel, href=f"#kernel-{number}")),
            tag("td", f"{summary.launches:,}"),
            columns.cells(summary.total),
            tag("td.first", duration(summary.seconds)),
            tag("td", _share_and_limit(summary.largest.occupancy)),
        )
        for number, summary in summaries.items()
    )
    after = tag("th.first", "Est. time", rowspan=2), tag("th", "Occupancy", rowspan=2)
    table = tag("table", columns.heading(before, after), tag("tbody", rows))
    return tag("section", tag("h2", "Kernels"), tag("div.scroll", table), id="kernels")


def _share_and_limit(occupancy: Occupancy) -> Content:
    return tag("span.note", f"{occupancy.limited_by} ") if occupancy.share < 1 else None, f"{occupancy.share:.0%}"


def all_advice(summaries: Mapping[int, Summary]) -> Content:
    every = ((number, summary, advice) for number, summary in summaries.items() for advice in summary.largest.advice)
    items = [
        tag("li", tag("a", badge(number), summary.largest.kernel, href=f"#kernel-{number}"), tag("p", advice.message))
        for number, summary, advice in sorted(every, key=lambda each: -each[1].weight_of(each[2]))
    ]
    rest = len(items) - _MAX_ADVICE
    return tag(
        "section",
        tag("h2", "Advice"),
        tag("ul.advice", items[:_MAX_ADVICE]) if items else tag("p.note", "Nothing stands out in these kernels."),
        tag("p.note", f"{rest} more, beside the source below.") if rest > 0 else None,
        id="advice",
    )


def details(number: int, summary: Summary) -> Content:
    launch = summary.largest
    facts = [
        plural(summary.launches, "launch", "es") + ("" if summary.launches == 1 else ", summed; the largest has"),
        f"grid {shape(launch.grid)}, block {shape(launch.block)}",
    ]
    notes = [advice.message for advice in launch.advice if advice.line is None]
    if summary.unfinished:
        notes.append(f"{plural(summary.unfinished, 'launch', 'es')} stopped early, and counted until then")
    return tag(
        "section",
        tag("h2.kernel", badge(number), launch.kernel),
        tag("p.facts", (", " if summary.launches == 1 else " ").join(facts)),
        _occupancy(launch.occupancy),
        (tag("p.hint", note) for note in notes),
        (_source(file, list(lines), summary) for file, lines in groupby(launch.listing, lambda line: line.file)),
        id=f"kernel-{number}",
    )


def _occupancy(occupancy: Occupancy) -> Content:
    mark = ESTIMATE if occupancy.registers_are_estimated else None
    names: dict[str, Content] = {
        "threads": "threads",
        "blocks": "block slots",
        "barriers": "barriers",
        "registers": (f"registers ({occupancy.registers} a thread)", mark),
        "shared memory": f"shared memory ({occupancy.shared_bytes:,} bytes a block)",
    }
    limits = (
        tag("li.limit" if name == occupancy.limited_by else "li", tag("b", str(blocks)), " by ", names[name])
        for name, blocks in occupancy.limits.items()
        if name != "shared memory" or occupancy.shared_bytes
    )
    return tag(
        "div.occupancy",
        tag("span.meter", style=f"--share:{occupancy.share:.0%}"),
        tag("b", f"{occupancy.share:.0%} occupancy"),
        tag("span.note", "Blocks that fit on a multiprocessor:"),
        tag("ul", limits),
    )


def _source(file: str, lines: Sequence[SourceLine], summary: Summary) -> Content:
    columns = _Columns(summary.lines.values())
    texts = textwrap.dedent("\n".join(line.text.expandtabs(4) for line in lines)).split("\n")
    rows: list[Content] = []
    for previous, line, text in zip((None, *lines), lines, texts, strict=False):
        if previous and previous.line + 1 != line.line:
            rows.append(tag("tr.idle", tag("td.number", "⋮"), tag("td.code"), columns.cells(Counters())))
        counters = summary.lines.get((file, line.line))
        cells = tag("td.number", str(line.line)), tag("td.code", text), columns.cells(counters or Counters())
        rows.append(tag("tr" if counters else "tr.idle", cells))
        rows += (_hint(each) for each in summary.largest.advice if (each.file, each.line) == (file, line.line))
    heading = columns.heading(tag("th.name", os.path.basename(file), title=file, rowspan=2, colspan=2))
    return tag("div.scroll", tag("table.source", heading, tag("tbody", rows)))


def _hint(advice: Advice) -> Content:
    return tag("tr", tag("td"), tag("td.remark", tag("p.hint", advice.message), colspan=len(COLUMNS) + 1))
