"""The records of an event that processes share: a file with an entry for each, in order.

A process that waits for one marks it as wanted, and the process that made it then runs the work before it.
"""

from __future__ import annotations

import fcntl
import functools
import os
import struct
import time
from typing import NamedTuple

from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.ipc.files import SharedFile
from fakecuda._runtime.state import scheduler
from fakecuda._runtime.streams.work import Marker, Progress, Work

_ENTRY = struct.Struct("<BBII")  # its state, whether it is wanted, and its maker's process and descriptor
_PENDING, _REACHED, _FAILED = range(3)
_PAUSE = 0.0005  # seconds


class Record(NamedTuple):
    file: SharedFile
    position: int

    def _read(self) -> tuple[int, ...]:
        return _ENTRY.unpack(os.pread(self.file.descriptor, _ENTRY.size, self.position))

    def is_wanted(self) -> bool:
        return bool(self._read()[1])

    def end(self, marker: Marker) -> None:
        has_failed = marker.cancelled or marker.stream.context.fault is not None
        os.pwrite(self.file.descriptor, bytes([_FAILED if has_failed else _REACHED]), self.position)

    def poll(self) -> bool:
        """Whether it has been reached."""
        progress, _, process, descriptor = self._read()
        if progress == _PENDING:
            os.pwrite(self.file.descriptor, b"\1", self.position + 1)
            if self.file.is_open_in(process, descriptor):
                return False
            progress = self._read()[0]  # it may have got there just before it ended
        if progress != _REACHED:
            fate = "failed" if progress == _FAILED else "ended"
            raise CudaError(Code.LAUNCH_FAILED, f"process {process} recorded the event, and {fate} before reaching it")
        return True

    def wait(self) -> None:
        while not self.poll():
            time.sleep(_PAUSE)

    def waiting(self) -> Work:
        """What makes a stream wait for it."""
        return _Wait(self)


class Records:
    """One event's view of the file."""

    def __init__(self, file: SharedFile, *, is_imported: bool) -> None:
        self.file, self.is_imported = file, is_imported
        self._own_end = 0  # of the latest entry that this event made

    def add(self, marker: Marker) -> None:
        descriptor = self.file.descriptor
        with scheduler.lock:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            try:
                record = Record(self.file, self.file.size)
                os.pwrite(descriptor, _ENTRY.pack(_PENDING, False, os.getpid(), descriptor), record.position)
            finally:
                fcntl.flock(descriptor, fcntl.LOCK_UN)
            self._own_end = record.position + _ENTRY.size
            if marker.done:
                record.end(marker)
            else:
                marker.on_end = functools.partial(record.end, marker)
                scheduler.run_when_wanted(marker, record.is_wanted)

    def foreign(self) -> Record | None:
        """The latest record, unless this event made it."""
        end = self.file.size // _ENTRY.size * _ENTRY.size
        return Record(self.file, end - _ENTRY.size) if end > self._own_end else None


class _Wait(Work):
    name = "wait for another process's event"
    is_kernel = False

    def __init__(self, record: Record) -> None:
        self._record = record

    def run(self, seconds: float) -> Progress:
        return Progress.DONE if self._record.poll() else Progress.WAITING
