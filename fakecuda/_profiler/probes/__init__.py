"""Counts what a launch does, with operations that are added to a second decoding of its kernel."""

from fakecuda._profiler.probes.counter_buffer import CounterBuffer
from fakecuda._profiler.probes.insertion import Probes

__all__ = ["CounterBuffer", "Probes"]
