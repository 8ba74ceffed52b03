"""Runs the lane loops that were built for another CPU."""

import contextlib

from fakecuda import _executor


@contextlib.contextmanager
def cpu_level(name):
    original = _executor.cpu_level()
    _executor.use_cpu_level(name)
    try:
        yield
    finally:
        _executor.use_cpu_level(original)
