"""The thread that takes over work which waits for something: a kernel that polls memory, or a slow host function.

While there is such work, it also runs everything else that is ready, since that may be what the work waits for. And it
runs work that has been left queued for long, if the host could be waiting for its effect without calling us, and
work that another process waits for.
"""

from __future__ import annotations

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable
from time import perf_counter

from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.streams.host_threads import may_act
from fakecuda._runtime.streams.queues import Queues
from fakecuda._runtime.streams.work import Progress, Work
from fakecuda._settings import settings

# All in seconds.
_SLICE = 0.02
_POLLING_PAUSE = 0.0005
_IDLE_PAUSE = 0.05
_WATCHING_PAUSE = 0.002
_IDLE_LIFE = 1.0  # starting a thread for every launch would cost more than the launch
_LEAST_PATIENCE, _MOST_PATIENCE = 0.001, 1.0
_QUICKLY_REGAINED_PATIENCE = 0.05
_HOST_FUNCTION_PATIENCE = 0.1
_DEADLOCK_GRACE = 0.25


class Background:
    def __init__(self, queues: Queues, host_shares_memory: Callable[[], bool]) -> None:
        self._queues = queues
        self._host_shares_memory = host_shares_memory
        self._alarm = threading.Condition(queues.lock)
        self._thread: threading.Thread | None = None
        self._is_alive = self._is_stopping = False
        self._host_functions: deque[Work] = deque()
        self._for_others: dict[Work, Callable[[], bool]] = {}  # each with whether another process waits for it
        self._overdue: list[Work] = []
        # How long work stays queued. It shrinks while the host watches memory, and grows while it waits by calls.
        self._patience = _MOST_PATIENCE
        self._lost_patience_at = 0.0

    @property
    def is_current_thread(self) -> bool:
        return threading.current_thread() is self._thread

    def wake(self) -> None:
        """There is work that no host thread may ever run."""
        queues = self._queues
        with queues.lock:
            if not self._is_alive:
                thread = threading.Thread(target=self._run, name="fakecuda device", daemon=True)
                with contextlib.suppress(RuntimeError):  # from Python 3.12 no thread starts at exit
                    thread.start()
                    self._thread, self._is_alive = thread, True
            if self._is_alive and self._is_urgent():
                queues.has_background = True
            if queues.has_background or self._patience < _IDLE_PAUSE:
                self._alarm.notify()

    def watch_host_function(self, work: Work) -> None:
        with self._queues.lock:
            self._host_functions.append(work)
            self.wake()

    def watch_for_others(self, work: Work, is_wanted: Callable[[], bool]) -> None:
        with self._queues.lock:
            self._for_others[work] = is_wanted
            self.wake()
            self._alarm.notify()

    def note_wait(self) -> None:
        if self._patience < _MOST_PATIENCE:
            # The rest comes back with time, or a host that waits in both ways would lose a second in every round.
            since = perf_counter() - self._lost_patience_at
            regained = max(self._patience, _QUICKLY_REGAINED_PATIENCE, since / 2)
            self._patience = min(_MOST_PATIENCE, self._patience * 1.25, regained)

    def join(self) -> None:
        """Wait for the thread to drop the work that was cancelled."""
        with self._queues.lock:
            self._is_stopping = True
            self._queues.changed.notify_all()
            self._alarm.notify()
        if self._thread is not None:
            self._thread.join(2.0)

    def _run(self) -> None:
        while ready := self._next_round():
            outcomes = [self._step(work) for work in ready]
            if Progress.DONE not in outcomes and Progress.RUNNING not in outcomes:
                self._end_certain_deadlock()
                time.sleep(_POLLING_PAUSE)

    def _is_urgent(self) -> bool:
        if self._is_stopping or settings.schedule.name == "eager":
            return True
        return any(work.in_background for work in self._queues.running)

    def _next_round(self) -> list[Work]:
        """The work to give a slice to; none when the thread is no longer needed."""
        queues, last_needed = self._queues, time.monotonic()
        with queues.lock:
            while True:
                is_urgent = queues.has_background = bool(queues.busy) and self._is_urgent()
                if ready := list(queues.needed_by(queues.tails() if is_urgent else self._overdue_work())):
                    return ready
                if queues.busy and (
                    is_urgent or self._host_functions or self._for_others or self._host_shares_memory()
                ):
                    last_needed = time.monotonic()
                elif self._is_stopping or time.monotonic() - last_needed > _IDLE_LIFE:
                    self._is_alive = False
                    return []
                pause = _WATCHING_PAUSE if self._for_others else _IDLE_PAUSE
                (queues.changed if is_urgent else self._alarm).wait(min(pause, self._patience))

    def _overdue_work(self) -> list[Work]:
        queues, now, functions = self._queues, perf_counter(), self._host_functions
        while functions and functions[0].done:
            functions.popleft()
        self._for_others = {work: is_wanted for work, is_wanted in self._for_others.items() if not work.done}
        if queues.running:  # a host thread is waiting, and the order in which it runs the work must stay its own
            return []
        self._overdue = [work for work in self._overdue if not work.done] or [
            work
            for work, is_wanted in self._for_others.items()
            if is_wanted() or now - work.submitted_at > _MOST_PATIENCE
        ]
        if not self._overdue:
            if functions and now - functions[0].submitted_at > min(self._patience, _HOST_FUNCTION_PATIENCE):
                self._overdue = [functions[0]]
            elif self._host_shares_memory():
                late = [work for work in queues.heads() if now - work.submitted_at > self._patience]
                self._overdue = [work.stream.queue[-1] for work in late]
            if self._overdue:
                self._patience = max(_LEAST_PATIENCE, self._patience / 4)
                self._lost_patience_at = now
        return self._overdue

    def _step(self, work: Work) -> Progress:
        queues = self._queues
        with queues.lock:
            if work.claimed_by or work.done:
                return Progress.RUNNING
            queues.claim(work)
        try:
            progress = queues.step(work, _SLICE)
        except Exception as failure:  # there is no caller to raise it to, and the waiters must not hang
            queues.abort(work, CudaError(Code.UNKNOWN, f"{work} raised {failure!r}"))
            return Progress.DONE
        with queues.lock:
            work.stuck_since = (work.stuck_since or time.monotonic()) if progress is Progress.STUCK else None
            work.claimed_by, work.in_background = None, True
        return progress

    def _end_certain_deadlock(self) -> None:
        """End a kernel that polls memory which neither the host nor another stream can write any more."""
        queues, now = self._queues, time.monotonic()
        with queues.lock:
            running = queues.startable_heads()
            if not running or any(now - (work.stuck_since or now) < _DEADLOCK_GRACE for work in running):
                return
            work = running[0]
            if not queues.waiters or queues.shared_allocations or may_act(queues.waiters, queues.has_native_callers):
                work.stuck_since = None
                return
            queues.claim(work)
        detail = f"deadlock: it polls memory that nothing can write any more, in {work.whereabouts()}"
        queues.abort(work, CudaError(Code.LAUNCH_TIMEOUT, detail))
