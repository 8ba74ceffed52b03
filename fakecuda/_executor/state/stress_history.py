"""Decides how hard a launch is stressed, from what the kernel's earlier launches showed."""

from __future__ import annotations

import enum

_MAX_REMEMBERED = 64


class Effort(enum.Enum):
    NONE = enum.auto()
    BRIEF = enum.auto()
    THOROUGH = enum.auto()


class StressHistory:
    """Stress takes milliseconds, which a loop over launches of a correct kernel should not pay each time."""

    def __init__(self, may_race_at_the_end: bool) -> None:
        self.may_race_at_the_end = may_race_at_the_end
        self.has_raced = False
        self.has_short_blocks = True
        self._launches: set[int] = set()
        self._shapes: set[object] = set()

    def effort(self, grid: tuple[int, ...], block: tuple[int, ...], arguments: bytes) -> Effort:
        known = len(self._launches) + len(self._shapes)
        self._shapes.add((block, grid[0] > 1, grid[1] > 1, grid[2] > 1))
        if len(self._launches) < _MAX_REMEMBERED:
            self._launches.add(hash((grid, block, arguments)))
        if self.has_raced or len(self._launches) + len(self._shapes) > known:
            return Effort.THOROUGH
        return Effort.BRIEF if self.has_short_blocks else Effort.NONE
