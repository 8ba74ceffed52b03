"""`fakecuda.profile()`."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from fakecuda import _runtime as rt
from fakecuda._profiler.counters import Counters, Launch, sums
from fakecuda._profiler.output import files
from fakecuda._profiler.output.table import table
from fakecuda._profiler.recorder import Recorder
from fakecuda._settings import SETTINGS


class Profile:
    """The counters of the kernels that were launched in a `with fakecuda.profile()` block. It prints as a table."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    @property
    def launches(self) -> list[Launch]:
        """In the order in which they were launched. Inside the block, this waits for those that are still queued."""
        self._recorder.wait()
        return self._recorder.launches()

    @property
    def total(self) -> Counters:
        return Counters(**sums(self.launches))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .json or .html file, as `fakecuda run --profile` does."""
        SETTINGS["profile"].parse(os.fspath(path))
        self._recorder.wait()
        files.write(os.fspath(path), self._recorder.recording())

    def __repr__(self) -> str:
        return table(self.launches)


@contextlib.contextmanager
def profile() -> Iterator[Profile]:
    """Count the launches that any thread makes inside the block. Leaving it waits for them to end."""
    recorder = Recorder()
    rt.observers.append(recorder)
    try:
        yield Profile(recorder)
        recorder.wait()
    finally:
        rt.observers.remove(recorder)
        recorder.forget_unfinished()
