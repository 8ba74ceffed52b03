"""Finds the lines of a kernel's source, and those around them that make it readable."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from itertools import groupby, pairwise

from fakecuda._compile import SourceLocation, SourceMap
from fakecuda._profiler.counters import Listing, SourceLine
from fakecuda._ptx import Site

_LONGEST_GAP = 8
_LONGEST_HEAD = 3


def has_line(site: Site) -> bool:
    return any(frame.line for frame in site.frames)


class Locator:
    """An instruction that was merged from several source lines has no line, so it gets that of the one before it."""

    def __init__(self, source_map: SourceMap, sites: Iterable[Site]) -> None:
        self._source_map = source_map
        self._placed = sorted(filter(has_line, sites))

    def __call__(self, site: Site) -> SourceLocation:
        if self._placed and not has_line(site):
            site = self._placed[max(bisect_right(self._placed, site) - 1, 0)]
        return self._source_map.locate(site)


def listing(source_map: SourceMap, locations: Iterable[SourceLocation]) -> Listing:
    """`locations` are in order within each file."""
    shown = dict.fromkeys(locations)
    files = list(dict.fromkeys(location.file for location in shown))
    compiled = sorted(line for location in shown for line in source_map.compiled_lines(location))
    # The lines around them come from what was compiled, since the user's file has host code between its pieces.
    for file, group in groupby(compiled, lambda line: line[0]):
        for number in _with_context([number for _, number in group], source_map.device_lines(file)):
            shown[source_map.locate_line(file, number)] = None
    ordered = sorted(
        (each for each in shown if each.file in files), key=lambda each: (files.index(each.file), each.line)
    )
    return tuple(SourceLine(each.file, each.line, source_map.kernel_text(each)) for each in ordered)


def _with_context(numbers: list[int], texts: Mapping[int, str]) -> Iterable[int]:
    for before, number in pairwise([-_LONGEST_GAP, *numbers]):
        start = before + 1 if number - before <= _LONGEST_GAP else _start_of_head(number, texts)
        yield from (near for near in range(start, number) if near in texts)
        if texts.get(number + 1, "").strip() == "}":
            yield number + 1


def _start_of_head(number: int, texts: Mapping[int, str]) -> int:
    """Where the function's signature starts, which has no instructions if the function is inlined."""
    start = number
    while start > number - _LONGEST_HEAD and texts.get(start - 1, "").endswith(("{", ")", ",", ";", "):")):
        start -= 1
    return start
