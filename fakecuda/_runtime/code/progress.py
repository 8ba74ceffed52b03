"""The line that shows, on a terminal, how far a long kernel has come."""

from __future__ import annotations

import contextlib
import os
import sys

_FIRST_SHOWN = 2.0  # seconds
_INTERVAL = 0.5
_CLEAR_LINE = "\r\x1b[K"


class ProgressLine:
    def __init__(self, name: str, blocks: int) -> None:
        self._name = name
        self._blocks = blocks
        self._due = _FIRST_SHOWN

    def update(self, blocks_done: int, elapsed: float) -> None:
        if elapsed >= self._due:
            self._due = elapsed + _INTERVAL
            share = f"{blocks_done} of {self._blocks} blocks ({100 * blocks_done // self._blocks}%)"
            _replace_line(f"fakecuda: {elapsed:.0f} s, {share} of {self._name}")

    def erase(self) -> None:
        if self._due != _FIRST_SHOWN:
            _replace_line("")


def _replace_line(text: str) -> None:
    with contextlib.suppress(OSError, ValueError, AttributeError):  # stderr may be closed, None or no real file
        if sys.stderr.isatty():
            columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            sys.stderr.write(_CLEAR_LINE + text[: columns - 1])
            sys.stderr.flush()
