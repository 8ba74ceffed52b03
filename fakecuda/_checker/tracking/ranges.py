"""Finds the items whose ranges of addresses overlap a given one, without looking at the rest."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

Item = TypeVar("Item", bound=Hashable)
_Range = tuple[int, int]


class Ranges(Generic[Item]):
    """A range lies in a grid whose cells are a little longer than it is, in the cell where it starts."""

    def __init__(self) -> None:
        self._ranges: dict[Item, _Range] = {}
        self._items: dict[_Range, dict[Item, None]] = {}
        self._grids: dict[int, dict[int, set[_Range]]] = {}  # by the cells' length, as a shift

    def __bool__(self) -> bool:
        return bool(self._ranges)

    def __contains__(self, item: Item) -> bool:
        return item in self._ranges

    def add(self, item: Item, start: int, end: int) -> None:
        shift = _shift(start, end)
        self._ranges[item] = start, end
        self._items.setdefault((start, end), {})[item] = None
        self._grids.setdefault(shift, {}).setdefault(start >> shift, set()).add((start, end))

    def discard(self, item: Item) -> None:
        if (bounds := self._ranges.pop(item, None)) is None:
            return
        del self._items[bounds][item]
        if self._items[bounds]:
            return
        del self._items[bounds]
        shift = _shift(*bounds)
        grid, cell = self._grids[shift], bounds[0] >> shift
        grid[cell].remove(bounds)
        if not grid[cell]:
            del grid[cell]
        if not grid:
            del self._grids[shift]

    def overlapping(self, start: int, end: int) -> list[Item]:
        found = ((low, high) for low, high in self._near(start, end) if low < end and start < high)
        return [item for bounds in found for item in self._items[bounds]]

    def _near(self, start: int, end: int) -> Iterator[_Range]:
        for shift, grid in self._grids.items():
            cells = range((start >> shift) - 1, (end >> shift) + 1)
            for cell in cells if len(cells) < len(grid) else grid:
                yield from grid.get(cell, ())


def _shift(start: int, end: int) -> int:
    return (end - start - 1).bit_length()
