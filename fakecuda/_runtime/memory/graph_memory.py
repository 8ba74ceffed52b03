"""What a device has set aside for graphs. It grows when one is launched, and only trimming shrinks it."""

from __future__ import annotations

import enum
from typing import TYPE_CHECKING

from fakecuda._hardware import round_up
from fakecuda._runtime.errors import invalid_value, member
from fakecuda._runtime.memory.layout import CHUNK

if TYPE_CHECKING:
    from fakecuda._runtime.graphs.allocations import GraphAllocation


class GraphMemoryAttribute(enum.IntEnum):
    USED_MEM_CURRENT = 0
    USED_MEM_HIGH = 1
    RESERVED_MEM_CURRENT = 2
    RESERVED_MEM_HIGH = 3


class GraphMemory:
    def __init__(self) -> None:
        self.allocations: set[GraphAllocation] = set()  # those that outlast a launch, until they are freed
        self.live = self._reserved = 0
        # A GPU counts all that it has reserved as used.
        self._high: dict[int, int] = {GraphMemoryAttribute.USED_MEM_HIGH: 0, GraphMemoryAttribute.RESERVED_MEM_HIGH: 0}

    @property
    def unused(self) -> int:
        return self._reserved - self.live

    def grow(self, size: int) -> None:
        self._reserved = max(self._reserved, round_up(self.live + size, CHUNK))
        self._high = {attribute: max(mark, self._reserved) for attribute, mark in self._high.items()}

    def trim(self) -> None:
        self._reserved = round_up(self.live, CHUNK)

    def attribute(self, attribute: int) -> int:
        return self._high.get(member(GraphMemoryAttribute, attribute), self._reserved)

    def set_attribute(self, attribute: int, value: int) -> None:
        if attribute not in self._high or value:
            raise invalid_value("only the high-water marks can be set, and only to 0")
        self._high[attribute] = self._reserved
