"""Watches the runtime, and keeps what a profile needs."""

from __future__ import annotations

import os
import threading

from fakecuda import _runtime as rt
from fakecuda._profiler.analysis.devices import Device
from fakecuda._profiler.analysis.kernels import add_probes, counted_rows, probed
from fakecuda._profiler.analysis.measurement import measure
from fakecuda._profiler.counters import Launch
from fakecuda._profiler.recording import Recording
from fakecuda._profiler.timeline.operations import Operation, calling_line, describe
from fakecuda._profiler.timeline.ordering import Ordering
from fakecuda._profiler.timeline.schedule import Timeline, schedule
from fakecuda._runtime.state import scheduler

MAX_STEPS = 2000  # on the timeline, which could not show more; launches are all counted


class Recorder(rt.Observer):
    needs_work_in_order = True

    def __init__(self) -> None:
        self._lock = threading.RLock()  # a finaliser may submit work at any moment
        self._launches: list[Launch | None] = []  # in the order of submission; None until it has run
        self._unfinished: dict[rt.Work, tuple[int, Operation | None]] = {}
        self._devices: dict[str, Device] = {}
        self._operations: list[Operation] = []
        self._omitted = 0
        self._ordering = Ordering()
        self._stream_numbers: dict[int, int] = {}

    def submitted(self, work: rt.Work) -> None:
        if isinstance(work, rt.KernelLaunch):
            add_probes(work)
        with self._lock:
            operation = None
            if len(self._operations) < MAX_STEPS:
                waits = self._ordering.submit(len(self._operations), work.stream)
                self._operations.append(operation := describe(work, self._label(work.stream), waits))
            else:
                self._omitted += 1
            if isinstance(work, rt.KernelLaunch):
                self._unfinished[work] = len(self._launches), operation
                self._launches.append(None)

    def finished(self, work: rt.Work, error: rt.CudaError | None) -> None:
        with self._lock:
            rows = counted_rows(work) if work in self._unfinished else None
            if rows is None or not isinstance(work, rt.KernelLaunch):
                return
            number, operation = self._unfinished.pop(work)
            launch = self._launches[number] = measure(work, rows, completed=error is None and not work.cancelled)
            if launch.device not in self._devices:
                self._devices[launch.device] = Device.of(work.kernel.profile)
            if operation is not None:
                operation.launch = launch
                operation.reads, operation.writes = probed(work.kernel).ranges(rows)

    def recorded(self, event: rt.Event, stream: rt.Stream) -> None:
        with self._lock:
            if not self._omitted:
                self._ordering.record(event, stream)

    def ordered(self, before: rt.Stream | rt.Event, after: rt.Stream | None) -> None:
        with self._lock:
            if self._omitted:
                return
            if after is not None:
                self._ordering.order(before, after)
                return
            for number in self._ordering.wait_on_host(before):
                self._operations[number].awaited_at = calling_line() or "a call of the program"

    def wait(self) -> None:
        """Let the launches end. The program sees no synchronisation: a fault stays hidden, and a race stays a race."""
        with self._lock:
            streams = {work.stream for work in self._unfinished}
        # What a kernel launches from the device follows it in its stream.
        if tails := [work for work in scheduler.tails() if work.stream in streams]:
            scheduler.wait(tails)

    def forget_unfinished(self) -> None:
        with self._lock:
            self._unfinished.clear()

    def launches(self) -> list[Launch]:
        with self._lock:
            return [launch for launch in self._launches if launch is not None]

    def recording(self) -> Recording:
        with self._lock:
            timelines = [Timeline(os.getpid(), schedule(self._operations), self._omitted)] if self._operations else []
            return Recording(self.launches(), dict(self._devices), timelines)

    def _label(self, stream: rt.Stream) -> str:
        device = f"device {ordinal}, " if (ordinal := stream.context.device.ordinal) else ""
        if stream.is_default:
            return f"{device}default stream"
        return f"{device}stream {self._stream_numbers.setdefault(stream.handle, len(self._stream_numbers) + 1)}"
