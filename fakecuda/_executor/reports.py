"""What a launch says about itself."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from fakecuda._ptx.machine import Fault as FaultKind
from fakecuda._ptx.syntax import Site

__all__ = ["Fault", "FaultKind", "Position", "Status"]


class Status(Enum):
    FINISHED = 0
    RUNNING = 1  # the time was up
    POLLING = 2  # all it does is poll memory
    STUCK = 3  # and it is certain to go on so, unless something outside the launch writes that memory
    FAULTED = 4
    HELD = 5  # until `release`: it has triggered its dependent launch, or it has started early and must wait


class Fault(NamedTuple):
    kind: FaultKind
    block: tuple[int, int, int]
    thread: tuple[int, int, int]
    site: Site | None
    detail: str


class Position(NamedTuple):
    """Threads of one block that are at one instruction."""

    block: tuple[int, int, int]
    thread: tuple[int, int, int]  # the first of them
    count: int  # type: ignore[assignment]
    site: Site | None
    state: str
