"""Runs the lane loops that were built for another CPU."""

import contextlib
from unittest import mock

from fakecuda import _executor
from fakecuda._runtime.context import devices


@contextlib.contextmanager
def cpu_level(name):
    """Loading a kernel chooses the level again, so it is not enough to tell the executor."""
    try:
        with mock.patch.object(devices, "_BEST_CPU_LEVEL", name):
            yield
            assert _executor.cpu_level() == name
    finally:
        devices.apply_cpu_level()
