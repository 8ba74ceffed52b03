"""What a stream's queue holds."""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from fakecuda._runtime.memory.spans import Span

if TYPE_CHECKING:
    from fakecuda._runtime.streams.streams import Stream


class Progress(enum.Enum):
    DONE = enum.auto()
    RUNNING = enum.auto()  # its time was up
    WAITING = enum.auto()  # it may need the host or another stream to act first, so it must not hold them up
    STUCK = enum.auto()  # it is certain to need that


# Looking a member up in its enum takes a noticeable part of a launch.
DONE, RUNNING = Progress.DONE, Progress.RUNNING


class Access(NamedTuple):
    address: int  # the start of what is read or written
    writes: bool
    role: object = None  # which parameter of which kernel


class Work:
    """One operation. It is submitted once; a graph submits `copy.copy` of one that never was."""

    name = "work"
    reads: Sequence[Span] = ()
    writes: Sequence[Span] = ()
    arguments = b""  # a kernel's, which may hold pointers
    always_runs = False  # even after a fault or an interrupt
    has_child_grids = False
    is_host_function = False
    outlasts_call = False  # on a GPU it may still be running when the call that waits for it here returns
    is_kernel = True  # whether a GPU does it with a kernel, which CUDA_LAUNCH_BLOCKING makes the host wait for

    # The scheduler's own fields. They start as class attributes to keep a launch short.
    stream: Stream
    waits: Sequence[Work] = ()  # work in other streams that must end first
    held: tuple[object, ...] = ()  # kept alive until the work has ended
    serial = 0  # later work has a higher one
    started = False
    claimed_by: int | None = None  # the thread that is running it
    in_background = False
    stuck_since: float | None = None
    cancelled = False
    done = False
    queries = 0
    submitted_at = started_at = 0.0
    ended_at = 0.0  # if nothing had been put off until the host waited

    @property
    def is_startable(self) -> bool:
        """Whether all that it waits for in other streams has ended."""
        return all(earlier.done for earlier in self.waits)

    def run(self, seconds: float) -> Progress:
        """Go on for about that long. A CudaError becomes the context's sticky error."""
        raise NotImplementedError

    def accesses(self) -> list[Access]:
        """Some of those that it is certain to make."""
        return [Access(span.address, writes) for writes in (False, True) for span in (self.reads, self.writes)[writes]]

    def child_grids(self) -> Work:
        """If `has_child_grids`: the work that runs them, next in its stream. It is made before this work starts."""
        raise NotImplementedError

    def runs_on(self, thread: int) -> bool:
        return self.claimed_by == thread

    def whereabouts(self) -> str:
        """What it is doing, for a message about work that does not end."""
        return str(self)

    def __str__(self) -> str:
        return self.name

    def close(self) -> None:
        """It will not be run again."""


class Marker(Work):
    """A point in a stream."""

    name = "marker"
    always_runs = True
    is_kernel = False
    on_end: Callable[[], None] | None = None

    def run(self, seconds: float) -> Progress:
        return Progress.DONE

    def close(self) -> None:
        if (on_end := self.on_end) is not None:
            self.on_end = None
            on_end()


class Computation(Work):
    """Work of the device that the host computes in its place, such as a NumPy call on device memory."""

    def __init__(
        self, name: str, action: Callable[[], object], reads: Sequence[Span] = (), writes: Sequence[Span] = ()
    ) -> None:
        self.name = name
        self.reads = reads
        self.writes = writes
        self._action: Callable[[], object] | None = action

    def run(self, seconds: float) -> Progress:
        assert self._action is not None
        self._action()
        return Progress.DONE

    def close(self) -> None:
        self._action = None
