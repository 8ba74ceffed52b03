"""Which of a context's streams have moved on, so that observers are not told again of those that have not."""

from __future__ import annotations

import itertools
import weakref
from collections import OrderedDict
from typing import TYPE_CHECKING

from fakecuda._runtime.state import scheduler

if TYPE_CHECKING:
    from fakecuda._runtime.streams.streams import Stream


class Activity:
    def __init__(self) -> None:
        self._time = 0
        self._last_active: OrderedDict[Stream, int] = OrderedDict()  # the latest is last
        self._last_asked: weakref.WeakKeyDictionary[object, int] = weakref.WeakKeyDictionary()

    def note(self, stream: Stream) -> None:
        with scheduler.lock:
            self._time = self._last_active[stream] = self._time + 1
            self._last_active.move_to_end(stream)

    def forget(self, stream: Stream) -> None:
        with scheduler.lock:
            self._last_active.pop(stream, None)

    def since_last_asked_by(self, asker: object) -> list[Stream]:
        with scheduler.lock:
            since, self._last_asked[asker] = self._last_asked.get(asker, 0), self._time
            recent = itertools.takewhile(lambda entry: entry[1] > since, reversed(self._last_active.items()))
            return [stream for stream, _ in recent][::-1]
