"""A profile on disk. The name's ending chooses between JSON and a page."""

from __future__ import annotations

import contextlib
from typing import IO

from fakecuda._profiler.output import html
from fakecuda._profiler.recording import Recording
from fakecuda._runtime.shared_files import rewrite

_START_BYTES = 1024  # both forms name their run within these


def write(path: str, recording: Recording) -> None:
    """Replace the file, unless it holds what other processes of the same run recorded: then add to that."""
    is_json = path.lower().endswith(".json")

    def change(file: IO[bytes]) -> str | None:
        whole = recording
        # Another run's file may be of any size, or no profile at all, so only its start is read.
        if recording.run and recording.run.encode() in (start := file.read(_START_BYTES)):
            if not (recording.launches or recording.timelines):
                return None
            text = (start + file.read()).decode(errors="replace")
            with contextlib.suppress(ValueError):
                whole = Recording.from_json(text if is_json else html.embedded_json(text)).followed_by(recording)
        return whole.to_json() if is_json else html.page(whole)

    rewrite(path, change)
