"""Which earlier operations each new one must wait for, and why.

Only direct waits are kept. If A waits for B and B for C, then C ends before B does, so it cannot delay A further.
"""

from __future__ import annotations

import enum
from collections import defaultdict
from threading import get_ident
from typing import NamedTuple

from fakecuda import _runtime as rt


class Cause(str, enum.Enum):
    STREAM = "stream"
    DEFAULT_STREAM = "default stream"
    EVENT = "event"
    HOST = "host"
    ENGINE = "engine"  # no rule of order, but the hardware that it needs is busy


class Waits(NamedTuple):
    """Earlier operations, by their numbers."""

    on_device: dict[int, Cause]
    thread: int
    on_host: list[int]  # those that the thread has waited for since it last submitted an operation


class Ordering:
    def __init__(self) -> None:
        self._waits: defaultdict[int, dict[int, Cause]] = defaultdict(dict)  # by the handle of a stream or an event
        self._awaited: defaultdict[int, set[int]] = defaultdict(set)  # by thread
        self._newly_awaited: defaultdict[int, list[int]] = defaultdict(list)

    def submit(self, number: int, stream: rt.Stream) -> Waits:
        waits = Waits(self._waits[stream.handle], get_ident(), self._newly_awaited.pop(get_ident(), []))
        self._waits[stream.handle] = {number: Cause.STREAM}
        return waits

    def record(self, event: rt.Event, stream: rt.Stream) -> None:
        self._waits[event.handle] = dict(self._waits[stream.handle])

    def order(self, before: rt.Stream | rt.Event, after: rt.Stream) -> None:
        cause, waits = Cause.EVENT if isinstance(before, rt.Event) else Cause.DEFAULT_STREAM, self._waits[after.handle]
        for number in self._waits[before.handle]:
            waits.setdefault(number, cause)

    def wait_on_host(self, before: rt.Stream | rt.Event) -> list[int]:
        """Returns the last operations before the stream or event, but not those that this thread already awaited."""
        awaited = self._awaited[get_ident()]
        unseen = [number for number in self._waits[before.handle] if number not in awaited]
        awaited.update(unseen)
        self._newly_awaited[get_ident()] += unseen
        return unseen
