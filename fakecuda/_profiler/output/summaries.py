"""The launches of each kernel taken together, which is how the table and the page show them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from fakecuda._profiler.counters import COUNTER_NAMES, Advice, Counters, Launch, sums


class Summary(NamedTuple):
    largest: Launch  # its shape, occupancy and advice stand for them all
    launches: int
    unfinished: int
    total: Counters
    seconds: float  # estimated
    lines: dict[tuple[str, int], Counters]

    def weight_of(self, advice: Advice) -> float:
        """Its seconds over all the launches."""
        return advice.seconds * self.seconds / (self.largest.estimated_seconds or 1)


def summarise(launches: Iterable[Launch]) -> list[Summary]:
    """In the order of their first launches. Another block size is another way to run a kernel, and is kept apart."""
    groups: defaultdict[object, list[Launch]] = defaultdict(list)
    for launch in launches:
        groups[launch.symbol, launch.listing, launch.block, launch.device].append(launch)
    return [_summary(group) for group in groups.values()]


def _summary(launches: list[Launch]) -> Summary:
    repeats, distinct = Counter(map(id, launches)), {id(launch): launch for launch in launches}
    lines: defaultdict[tuple[str, int], list[tuple[Counters, int]]] = defaultdict(list)
    for identity, launch in distinct.items():
        for line in launch.lines:
            lines[line.file, line.line].append((line, repeats[identity]))
    totals = {place: _total(parts) for place, parts in lines.items()}
    return Summary(
        largest=max(distinct.values(), key=lambda launch: launch.instructions),
        launches=len(launches),
        unfinished=sum(not launch.completed for launch in launches),
        total=Counters(**sums(totals.values())),
        seconds=sum(launch.estimated_seconds for launch in launches),
        lines=totals,
    )


def _total(parts: list[tuple[Counters, int]]) -> Counters:
    return Counters(**{name: sum(vars(part)[name] * times for part, times in parts) for name in COUNTER_NAMES})
