"""Programmatic dependent launch: a kernel starts while the one before it, its primary, still runs.

The primary's first blocks stop where they trigger. When all its other blocks have ended, the dependent's first blocks
run up to their wait. Then the primary ends, and the dependent goes on in its turn. A GPU could do the same, so only a
kernel that reads too early can tell.
"""

from __future__ import annotations

from fakecuda._runtime.state import scheduler
from fakecuda._runtime.streams.work import Marker, Work


def dependent_to_start(primary: Work, dependent: Work | None, trigger: Work | None) -> Work | None:
    """Work that waits for nothing but the primary's trigger: next in the same stream, or behind its event."""
    with scheduler.lock:
        for stream in scheduler.busy:
            if stream.follows(primary.stream):  # the default stream's implicit wait is for the end
                continue
            is_triggered = False
            for work in stream.queue:
                if work is primary:
                    continue
                if work.started or work.cancelled or not all(one.done or one is trigger for one in work.waits):
                    break
                is_triggered |= work is dependent or trigger in work.waits
                if isinstance(work, Marker):
                    continue
                if is_triggered and (stream is not primary.stream or work is dependent):
                    return work
                break
    return None
