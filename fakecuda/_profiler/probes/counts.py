"""The operations that call the handlers in `counting`. Each adds to a row of counts."""

from __future__ import annotations

from dataclasses import dataclass

from fakecuda._profiler.probes.requests import Direction
from fakecuda._ptx.ir import Probe, Space


@dataclass(eq=False, repr=False)
class Count(Probe):
    """An operation of the profiler."""

    row: int


class CountLanes(Count):
    """The warps and the threads that get here."""

    handler = "counting.lanes"


class CountCondition(Count):
    """The threads in which a predicate holds, and the warps that it splits."""

    handler = "counting.condition"
    signature = "=p"


class CountChoice(Count):
    """The warps that the index of a switch splits."""

    handler = "counting.choice"
    signature = "=r"


@dataclass(eq=False, repr=False)
class CountAccess(Count):
    """The requests at an address. A generic one has a row for each space."""

    space: Space
    offset: int
    width: int
    direction: Direction
    handler = "counting.access"
    signature = "=[rl]"


class CountBulkBytes(Count):
    """Comes after a bulk or tensor copy."""

    handler = "counting.bulk_bytes"


class CountSomeAccesses(CountAccess):
    """In the lanes whose second source is not zero."""

    handler = "counting.some_accesses"
    signature = "=[rl]r"
