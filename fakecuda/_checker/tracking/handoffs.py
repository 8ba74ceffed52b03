"""The order that a stream's wait for a value makes.

An event's order is known when work is submitted, and goes into its clock. Which write satisfies a wait is known only
when the wait ends, and the work behind it has its clocks by then.
"""

from __future__ import annotations

import bisect
from collections.abc import Iterable, Iterator

from fakecuda._checker.tracking.clocks import Clock


class Handoffs:
    def __init__(self) -> None:
        # For each stream that has waited: the tick of each wait, and the latest clock of each actor that precedes it.
        self._waits: dict[int, list[tuple[int, dict[int, Clock]]]] = {}

    def add(self, wait: Clock, releases: Iterable[Clock]) -> None:
        """All that the `releases` include precedes the wait. A stream's waits end in their order."""
        given = list(releases)
        latest: dict[int, Clock] = {}
        for clock in (*given, *self._before([wait, *given])):
            if clock.tick >= latest.get(clock.maker, clock).tick:
                latest[clock.maker] = clock
        self._waits.setdefault(wait.maker, []).append((wait.tick, latest))

    def _before(self, clocks: list[Clock]) -> Iterator[Clock]:
        for actor, waits in list(self._waits.items()):
            tick = max(clock.tick_of(actor) for clock in clocks)
            if count := bisect.bisect(waits, tick, key=lambda wait: wait[0]):
                yield from waits[count - 1][1].values()

    def order(self, earlier: Clock, later: list[Clock]) -> bool:
        """Whether a wait that one of the `later` includes was satisfied by work that includes `earlier`."""
        return any(clock.includes(earlier) for clock in self._before(later))
