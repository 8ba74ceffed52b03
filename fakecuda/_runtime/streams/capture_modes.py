"""Which calls a capture forbids, in its own thread and in others."""

from __future__ import annotations

import enum
from collections.abc import Iterable
from typing import TYPE_CHECKING

from fakecuda._runtime import output
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.state import state, this_thread

if TYPE_CHECKING:
    from fakecuda._runtime.streams.capture import Capture


class CaptureMode(enum.IntEnum):
    GLOBAL = 0
    THREAD_LOCAL = 1
    RELAXED = 2


def exchange_capture_mode(mode: int) -> int:
    """Of the calling thread."""
    earlier, this_thread.capture_mode = this_thread.capture_mode, mode
    return earlier


def refuse_during(captures: Iterable[Capture], code: Code, detail: str) -> None:
    """Invalidate them all, and fail if there are any."""
    if errors := [capture.invalidate(code, detail) for capture in captures]:
        raise errors[0]


def refuse_unsafe_call() -> None:
    """For calls whose effect a launch of the graph would silently lack, such as an allocation."""
    if not state.captures or this_thread.capture_mode == CaptureMode.RELAXED:
        return
    strict = [
        capture
        for capture in list(state.captures)
        if (capture.mode != CaptureMode.RELAXED and capture.thread is this_thread.identity)
        or capture.mode == this_thread.capture_mode == CaptureMode.GLOBAL
    ]
    refuse_during(strict, Code.STREAM_CAPTURE_UNSUPPORTED, "only a relaxed capture allows this call")


def note_unsafe_cleanup(what: str) -> None:
    """For a finaliser, which has no caller to raise to."""
    try:
        refuse_unsafe_call()
    except CudaError:
        output.report(f"{what} was collected during a capture, and that has invalidated the capture")
