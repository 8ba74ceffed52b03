"""Free address ranges. As in a GPU's driver, a request takes the start of the smallest one that it fits."""

from __future__ import annotations

import bisect


class FreeRanges:
    def __init__(self, boundary: int) -> None:
        """Neighbours join, except at a multiple of `boundary`."""
        self._boundary = boundary
        self._by_size: list[tuple[int, int]] = []  # (size, start), sorted
        self._end_of: dict[int, int] = {}
        self._start_of: dict[int, int] = {}

    def take(self, size: int) -> int | None:
        index = bisect.bisect(self._by_size, (size, 0))
        if index == len(self._by_size):
            return None
        start = self._by_size[index][1]
        if start + size < (end := self.remove(start)):
            self._add(start + size, end)
        return start

    def give(self, start: int, end: int) -> tuple[int, int]:
        """Returns the range that it has become part of."""
        if start % self._boundary and start in self._start_of:
            start = self._start_of[start]
            self.remove(start)
        if end % self._boundary and end in self._end_of:
            end = self.remove(end)
        self._add(start, end)
        return start, end

    def remove(self, start: int) -> int:
        """Returns its end."""
        end = self._end_of.pop(start)
        del self._start_of[end], self._by_size[bisect.bisect_left(self._by_size, (end - start, start))]
        return end

    def _add(self, start: int, end: int) -> None:
        self._end_of[start], self._start_of[end] = end, start
        bisect.insort(self._by_size, (end - start, start))
