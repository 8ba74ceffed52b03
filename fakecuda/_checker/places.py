"""Numbers the source lines of kernels, so that a handler can name one in a word."""

from __future__ import annotations

from fakecuda import _ptx
from fakecuda._checker.reporting.findings import Location
from fakecuda._compile import SourceMap
from fakecuda._ptx.syntax import Statement

CALLED = "called from here"


class Places:
    """Numbers for source lines, which hold across kernels: a chunk of the heap outlives the launch that made it."""

    def __init__(self) -> None:
        self._numbers: dict[object, int] = {}
        self._sites: list[tuple[SourceMap, _ptx.Site]] = []

    def number(self, source_map: SourceMap, statement: Statement | None) -> int:
        if statement is None:
            return 0
        key = source_map, statement.site.frames or statement.site
        if key not in self._numbers:
            self._sites.append((source_map, statement.site))
            self._numbers[key] = len(self._sites)
        return self._numbers[key]

    def lines(self, number: int, note: str) -> list[Location]:
        return lines_of(*self._sites[number - 1], note) if number else []


def lines_of(source_map: SourceMap, site: _ptx.Site, note: str) -> list[Location]:
    """The user's line, then the calls that it was inlined at."""
    first, *callers = dict.fromkeys(source_map.trace(site))
    return [Location(*first, note), *(Location(*call, CALLED) for call in callers)]
