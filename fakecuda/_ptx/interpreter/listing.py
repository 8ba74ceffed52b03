"""A decoded kernel. It is plain data with no host address, so it can be stored, and loaded more than once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.machine import Entry
from fakecuda._ptx.registers import Preset
from fakecuda._ptx.syntax import Site

MOST_ARGUMENTS = 6


class Slot(NamedTuple):
    """Where the executor keeps a register."""

    bits: int
    preset: Preset | None
    value: int
    live_bit: int


class Record(NamedTuple):
    """One step of the executor."""

    handler: str
    arguments: tuple[int, ...]
    entry: Entry | None  # of the lane table, if the handler applies one
    results: list[int]  # slots
    sources: list[int]
    targets: Sequence[int]  # records
    live_bits: int  # of the slots that lanes which are parked here still need
    site: Site | None


class Listing(NamedTuple):
    records: list[Record]
    entry: int
    slots: list[Slot]
    relocations: dict[int, str]  # the slots that hold a variable's address, and its symbol
    race_roles: bytes  # of each record
    reads_after_a_ticket: bool
    parameter_bytes: int
    shared_bytes: int
    local_bytes: int
    stack_factor: float
    barriers: int  # how many a block holds: all up to the highest that it names, or every one if it computes a number
    uses_heap: bool
    maps_shared: bool
    polls: bool
    has_loops: bool

    def relocated_slots(self, addresses: Mapping[str, int]) -> list[Slot]:
        """The slots, for a load of the module whose variables are at `addresses`."""
        slots = self.slots.copy()
        for index, symbol in self.relocations.items():
            if symbol not in addresses:
                raise PtxError(f"undefined reference to {symbol!r}")
            slots[index] = slots[index]._replace(value=addresses[symbol] & (1 << slots[index].bits) - 1)
        return slots
