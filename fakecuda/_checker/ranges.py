"""Finds the items whose ranges of addresses overlap a given one, without looking at the rest."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

Item = TypeVar("Item", bound=Hashable)


class Ranges(Generic[Item]):
    """An item lies in a grid whose cells are a little longer than its range, in the cell where it starts."""

    def __init__(self) -> None:
        self._places: dict[Item, tuple[int, int]] = {}
        self._grids: dict[int, dict[int, dict[Item, tuple[int, int]]]] = {}  # by the cells' length, as a shift

    def __bool__(self) -> bool:
        return bool(self._places)

    def __contains__(self, item: Item) -> bool:
        return item in self._places

    def add(self, item: Item, start: int, end: int) -> None:
        shift = (end - start - 1).bit_length()
        self._places[item] = shift, start >> shift
        self._grids.setdefault(shift, {}).setdefault(start >> shift, {})[item] = start, end

    def discard(self, item: Item) -> None:
        if item in self._places:
            shift, cell = self._places.pop(item)
            grid = self._grids[shift]
            del grid[cell][item]
            if not grid[cell]:
                del grid[cell]
            if not grid:
                del self._grids[shift]

    def overlapping(self, start: int, end: int) -> list[Item]:
        return [item for cell in self._near(start, end) for item, (low, high) in cell if low < end and start < high]

    def _near(self, start: int, end: int) -> Iterator[list[tuple[Item, tuple[int, int]]]]:
        for shift, grid in self._grids.items():
            cells = range((start >> shift) - 1, (end >> shift) + 1)
            yield from (
                list(grid[cell].items()) for cell in (cells if len(cells) < len(grid) else grid) if cell in grid
            )
