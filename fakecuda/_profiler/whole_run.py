"""The `profile` setting: records a whole process, and writes the file when it ends."""

from __future__ import annotations

import os

from fakecuda import _runtime as rt
from fakecuda._checker.reporting.exit_status import fail_at_exit
from fakecuda._profiler.output import files
from fakecuda._profiler.output.table import table
from fakecuda._profiler.recorder import Recorder
from fakecuda._profiler.recording import Recording
from fakecuda._runtime.shared_files import RunFile, check_writable
from fakecuda._settings import SETTINGS, SettingError


class RunProfile:
    """The file that the processes of one run add to. The first process also reports the others' failures to write."""

    def __init__(self, path: str, *, afresh: bool = False) -> None:
        self.path = os.path.abspath(path)
        self._run = SETTINGS["profile"].current_run()
        try:
            check_writable(self.path)
        except OSError as error:
            raise SettingError(f"cannot write the profile to {self.path}: {error.strerror}") from None
        self._losses = RunFile("_FAKECUDA_PROFILE_LOSSES", afresh=afresh)

    def add(self, recording: Recording) -> bool:
        """Returns whether it was written."""
        recording.run = self._run
        try:
            files.write(self.path, recording)
        except OSError as error:
            rt.output.report(f"cannot write the profile to {self.path}: {error.strerror}")
            self._losses.note_loss()
            return False
        return True

    def close(self, *, is_written: bool = False) -> bool:
        """Returns whether a part of the profile is lost. If no process wrote, an earlier run's file must not stay."""
        return self._losses.is_own and (self._losses.remove() or not (is_written or self.add(Recording())))


class _RunRecorder(Recorder):
    def __init__(self, profile: RunProfile) -> None:
        super().__init__()
        self._profile = profile

    def report(self) -> None:
        recording = self.recording()
        shown = table(recording.launches) if recording.launches else "this process launched no kernel"
        if is_written := self._profile.add(recording):
            rt.output.report(f"profile written to {self._profile.path}\n{shown}")
        else:
            rt.output.report(f"the profile's summary:\n{shown}")
        if self._profile.close(is_written=True) or not is_written:
            fail_at_exit()


def answer_for_children(path: str) -> None:
    """For a process that may record nothing itself, such as pytest's with xdist."""
    profile = RunProfile(path)

    def finish() -> None:
        if profile.close():
            fail_at_exit()

    rt.process.at_exit(finish)


def start(path: str) -> None:
    if not any(isinstance(observer, _RunRecorder) for observer in rt.observers):
        rt.observers.append(recorder := _RunRecorder(RunProfile(path)))
        rt.process.at_exit(recorder.report)
