"""Where this process's time goes, for pytest's summary and the benchmarks."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from time import perf_counter

seconds_spent = dict.fromkeys(("compiling", "decoding", "running"), 0.0)


class _Nesting(threading.local):
    inner_seconds = 0.0


_nesting = _Nesting()


@contextlib.contextmanager
def timed(activity: str) -> Iterator[None]:
    """Also a decorator. Time in an inner one, such as ptxas's during a load, counts only there."""
    earlier, _nesting.inner_seconds, start = _nesting.inner_seconds, 0.0, perf_counter()
    try:
        yield
    finally:
        elapsed = perf_counter() - start
        seconds_spent[activity] += elapsed - _nesting.inner_seconds
        _nesting.inner_seconds = earlier + elapsed
