"""Finds new work that fails to wait for queued work in another stream, so that `late` can let it overtake.

The host may go on to wait for the streams in any order, and one of those orders would hide the mistake. Only a plain
case counts, in which both name the same address and one writes there: work that is run early on a false suspicion
hides the host's own failure to wait for it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from fakecuda._runtime.streams.work import Access, Work

if TYPE_CHECKING:
    from fakecuda._runtime.streams.queues import Queues
    from fakecuda._runtime.streams.streams import Stream

_MOST_STREAMS_SEARCHED = 16
_MOST_ADDRESSES = 4096


class Hazards:
    def __init__(self, queues: Queues) -> None:
        self._queues = queues
        self._latest: dict[tuple[int, bool], tuple[Work, object]] = {}  # by address, and by whether it writes
        self._seen = 0  # the serial number up to which queued work has been entered

    def lacks_a_wait(self, work: Work) -> bool:
        """Of the work that was queued last. The caller holds the lock."""
        if len(self._latest) > _MOST_ADDRESSES:
            self._latest.clear()
        for earlier in self._unseen_before(work):
            self._enter(earlier, earlier.accesses())
        self._seen, accesses = work.serial, work.accesses()
        rivals = {rival: None for access in accesses for rival in self._rivals(work, access)}
        self._enter(work, accesses)
        return any(not _may_follow(work, rival) for rival in rivals)

    def _unseen_before(self, work: Work) -> list[Work]:
        unseen = []
        for stream in reversed(self._queues.busy):
            if stream.serial <= self._seen:
                break
            for other in reversed(stream.queue):
                if other.serial <= self._seen:
                    break
                if other is not work:
                    unseen.append(other)
        return unseen[::-1]

    def _enter(self, work: Work, accesses: list[Access]) -> None:
        for address, writes, role in accesses:
            self._latest[address, writes] = work, role

    def _rivals(self, work: Work, access: Access) -> list[Work]:
        """Launches that pass one pointer for one parameter have usually divided the memory among them."""
        entries = (self._latest.get((access.address, writes)) for writes in {True, not access.writes})
        return [
            other
            for other, role in filter(None, entries)
            if not other.done and other.stream is not work.stream and (role is None or role != access.role)
        ]


def _may_follow(work: Work, earlier: Work) -> bool:
    pending = [work]
    reached: dict[Stream, int] = {}
    while pending:
        goal = pending.pop()
        if goal.serial < earlier.serial or goal.serial <= (since := reached.get(goal.stream, 0)):
            continue
        if goal.stream is earlier.stream or len(reached) > _MOST_STREAMS_SEARCHED:
            return True
        reached[goal.stream] = goal.serial
        for other in goal.stream.queue:
            if other.waits and since < other.serial <= goal.serial:
                pending += other.waits
    return False
