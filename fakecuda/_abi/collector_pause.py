"""Keeps Python's garbage collector out of a call, as it is out of one to NVIDIA's libraries.

A finaliser would otherwise enter a client's allocator while that is in the middle of `cudaMalloc`, or call `cudaFree`
in the middle of the runtime's own code.
"""

from __future__ import annotations

import gc
import os


class _Pause:
    def __init__(self) -> None:
        self._depth = 0  # over all threads, since they share the collector
        self._was_enabled = False

    def __enter__(self) -> None:
        self._depth += 1
        if gc.isenabled():
            self._was_enabled = True
            gc.disable()

    def __exit__(self, *exception: object) -> None:
        self._depth -= 1
        if self._depth <= 0:
            self.end()

    def end(self) -> None:
        self._depth = 0
        if self._was_enabled:
            self._was_enabled = False
            gc.enable()


collector_pause = _Pause()
os.register_at_fork(after_in_child=collector_pause.end)
