"""Device printf. A GPU holds the text until the host synchronises, and so do we."""

from __future__ import annotations

import contextlib
import sys
from collections import deque
from typing import TextIO

_MOST_HELD_LAUNCHES = 4096

_held: deque[tuple[bytes, bytes]] = deque()


def hold(printed: bytes, assertions: bytes) -> None:
    _held.append((printed, assertions))
    if len(_held) > _MOST_HELD_LAUNCHES:
        flush()


def flush() -> None:
    # The streams are looked up now, because pytest and notebooks replace them.
    while _held:
        with contextlib.suppress(IndexError):  # another thread took the last one
            printed, assertions = _held.popleft()
            _write(sys.stdout, printed.decode(errors="replace"))
            _write(sys.stderr, assertions.decode(errors="replace"))


def discard() -> None:
    _held.clear()


def report(message: str) -> None:
    """Say something of our own on stderr."""
    _write(sys.stderr, f"fakecuda: {message}\n")


def _write(stream: TextIO | None, text: str) -> None:
    if not text or stream is None:
        return
    with contextlib.suppress(OSError, ValueError):  # C's printf also ignores a closed stream
        try:
            stream.write(text)
        except UnicodeEncodeError as error:
            stream.write(text.encode(error.encoding, "replace").decode(error.encoding))
        stream.flush()
