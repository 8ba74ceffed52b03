"""Picks among the legal orders of queued work, and runs it.

Work runs on the host thread that submits it or waits for it, which keeps a launch short and lets Ctrl-C through. Only
work that waits for something moves to the background.
"""

from __future__ import annotations

import itertools
import sys
import threading
import time
from collections.abc import Callable, Sequence
from threading import get_ident
from time import perf_counter
from typing import TYPE_CHECKING

from fakecuda._runtime.errors import Code, CudaError, add_note
from fakecuda._runtime.streams.background import Background
from fakecuda._runtime.streams.hazards import Hazards
from fakecuda._runtime.streams.queues import Queues
from fakecuda._runtime.streams.work import DONE, RUNNING, Work
from fakecuda._settings import Schedule, settings

if TYPE_CHECKING:
    import random

    from fakecuda._runtime.observers import Observer
    from fakecuda._runtime.streams.streams import Stream

_SLICE = 0.1  # seconds between looks at Ctrl-C and the watchdog
_QUEUE_LENGTH = 64  # a GPU gets on with the oldest work while the host submits more
_QUERIES_THAT_WAIT = 3
_AGE_THAT_WAITS = 0.1  # seconds; a program that sleeps and then asks expects a GPU to have got on with it
_MOST_RANDOM_CHOICES = 32
_LAST_CHANCE = 2.0  # seconds for work in the background to end, before its context or the process does


def _is_exiting_on_ctrl_c() -> bool:
    return isinstance(getattr(sys, "last_value", None), KeyboardInterrupt) and not threading.main_thread().is_alive()


def _follow_main_thread() -> None:
    """Ctrl-C reaches only the main thread, and Python then waits for the others."""
    if _is_exiting_on_ctrl_c() and threading.current_thread() is not threading.main_thread():
        raise SystemExit


class Scheduler(Queues):
    query_count = 0

    def __init__(self, observers: list[Observer], host_shares_memory: Callable[[], bool]) -> None:
        self.host_shares_memory = host_shares_memory
        self._observers = observers
        self.restart()

    def restart(self) -> None:
        """Start afresh, as the child of a fork must: it has none of the other threads, and their locks stay taken."""
        super().__init__(self._observers)
        self._background = Background(self, self.host_shares_memory)
        self._hazards = Hazards(self)
        self._generator: tuple[Schedule, random.Random] | None = None

    def generator(self) -> random.Random:
        """The random schedule's generator, which starts again whenever the settings change."""
        schedule = settings.schedule
        if self._generator is None or self._generator[0] is not schedule:
            import random

            self._generator = schedule, random.Random(schedule.seed)
        return self._generator[1]

    def submit(self, stream: Stream, work: Work) -> None:
        schedule = settings.schedule.name
        work.stream = stream
        try:
            with self.lock:
                if runs_now := schedule == "eager" and not self.busy:
                    self.claim(work)
                self.enqueue(stream, work)
                is_among_others = schedule == "late" and len(self.busy) > 1 and not self.running
                overtakes = is_among_others and self._hazards.lacks_a_wait(work)
            if overtakes:
                self._run_needed((work,))
            if runs_now:
                self._advance(work)
            elif schedule == "eager":
                self._run_when_possible(work)
            else:
                self._leave_queued(work, schedule)
        except BaseException as interrupt:
            self._abandon([work], interrupt)
            raise

    def _run_when_possible(self, work: Work) -> None:
        self.settle([work])
        if not work.done:
            self._background.wake()

    def _leave_queued(self, work: Work, schedule: str) -> None:
        while schedule == "random" and self.generator().random() < 0.4 and (other := self._claim_any()):
            self._advance(other)
        if work.is_host_function:
            self._background.watch_host_function(work)
        elif self.host_shares_memory():
            self._background.wake()
        if len(queue := work.stream.queue) > _QUEUE_LENGTH:
            with self.lock:
                oldest = queue[0] if queue else work
            self._run_needed((oldest,))

    @property
    def is_called_from_background(self) -> bool:
        return self._background.is_current_thread

    def runs_unasked(self, work: Work) -> bool:
        """Of work that is starting: whether it may be doing so although no host thread waits for it."""
        is_pushed_out = len(work.stream.queue) > _QUEUE_LENGTH
        return is_pushed_out or settings.schedule.name != "late" or self.is_called_from_background

    def run_when_wanted(self, work: Work, is_wanted: Callable[[], bool]) -> None:
        """For queued work that another process may come to wait for."""
        self._background.watch_for_others(work, is_wanted)

    def settle(self, goals: Sequence[Work]) -> None:
        """Run as much of what the goals need as can be run without waiting for another thread."""
        try:
            self._run_needed(goals)
        except BaseException as interrupt:
            self._abandon(goals, interrupt)
            raise

    def wait(self, goals: Sequence[Work]) -> None:
        if self.running and goals and self.caller_is_running_work:
            self.settle(goals)
            if all(goal.done for goal in goals):
                return
            raise CudaError(Code.NOT_PERMITTED, "a host function or finaliser cannot wait for the work it interrupts")
        try:
            while True:
                self._run_needed(goals)
                if not self.busy or not (goals := [goal for goal in goals if not goal.done]):
                    return
                with self.lock:
                    self._sleep_unless_needed(goals)
        except BaseException as interrupt:
            self._abandon(goals, interrupt)
            raise

    def _run_needed(self, goals: Sequence[Work]) -> None:
        is_random = settings.schedule.name == "random"
        if len(goals) == 1 and not is_random and self._run_within_stream(goals[0]):
            return
        needed = self.needed_by(goals)
        while True:
            while is_random and self.generator().random() < 0.75 and not all(goal.done for goal in goals[:1]):
                if (other := self._claim_any()) is None:
                    break
                self._advance(other)
            with self.lock:
                for work in needed:
                    if not work.in_background:
                        self.claim(work)
                        break
                else:
                    return
            self._background.note_wait()
            self._advance(work)

    def _run_within_stream(self, goal: Work) -> bool:
        """The usual case, at less cost. It gives up at work that waits for another stream or thread."""
        while True:
            with self.lock:
                if goal.done:
                    return True
                work = goal.stream.queue[0]
                if work.waits or work.claimed_by or work.in_background:
                    return False
                self.claim(work)
            self._background.note_wait()
            self._advance(work)
            if work is goal:
                return goal.done

    def _abandon(self, goals: Sequence[Work], interrupt: BaseException) -> None:
        """After Ctrl-C or a test's time limit, drop the contexts' work: what follows would compute on half a result."""
        contexts = {goal.stream.context for goal in goals}
        with self.lock:
            heads = self.heads()
            own = [work for work in heads if work.claimed_by == get_ident()]
            stopped = [work for work in heads if work.stream.context in contexts or work in own]
            for work in stopped:
                if work.started and not work.cancelled:
                    is_moving = work.claimed_by and work not in own
                    add_note(interrupt, f"stopped {work if is_moving else work.whereabouts()}")
            self.cancel(stopped)
        for work in own:
            self.abort(work, None)

    def _sleep_unless_needed(self, goals: Sequence[Work]) -> None:
        if all(goal.done for goal in goals) or any(not work.in_background for work in self.needed_by(goals)):
            return
        self.waiters.add(threading.get_native_id())
        try:
            self.changed.wait(_SLICE)
            _follow_main_thread()
        finally:
            self.waiters.discard(threading.get_native_id())

    def query(self, goal: Work) -> bool:
        """Whether the work has ended. A program that keeps asking is waiting for it."""
        goal.queries += 1
        self.query_count += 1
        if goal.queries >= _QUERIES_THAT_WAIT or perf_counter() - goal.submitted_at > _AGE_THAT_WAITS:
            self.settle([goal])
        return goal.done

    def wind_down(self, goals: Sequence[Work]) -> None:
        """As `settle`, before the rest is dropped. What waits may only be waiting for the clock, or for itself."""
        self.settle(goals)
        if self.caller_is_running_work or self.is_locked_by_caller:
            return
        deadline = time.monotonic() + _LAST_CHANCE
        with self.lock:
            while self.has_background and time.monotonic() < deadline and not all(goal.done for goal in goals):
                if all(work.stuck_since for work in self.startable_heads()):
                    return
                self.changed.wait(_SLICE)

    def stop(self) -> None:
        """Run what can be run, abandon the rest, and see that no thread of ours is inside a kernel."""
        if not _is_exiting_on_ctrl_c():
            self.wind_down(self.tails())
        self.cancel(self.tails())
        self._background.join()

    def _claim_any(self) -> Work | None:
        """The random schedule's choice, from so few streams that it costs the same however many there are."""
        with self.lock:
            heads = [stream.queue[0] for stream in itertools.islice(reversed(self.busy), _MOST_RANDOM_CHOICES)]
            ready = [work for work in heads if not (work.claimed_by or work.in_background) and work.is_startable]
            if not ready:
                return None
            self.claim(work := self.generator().choice(ready))
            return work

    def _advance(self, work: Work) -> None:
        """Run claimed work on a host thread, until it ends or waits."""
        while (progress := self.step(work, _SLICE)) is RUNNING:
            _follow_main_thread()
        if progress is not DONE:
            with self.lock:
                work.claimed_by, work.in_background = None, True
                self._background.wake()
                self.changed.notify_all()
