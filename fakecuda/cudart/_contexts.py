"""The runtime API starts CUDA by itself, and names devices where the driver names contexts."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._start import start_runtime


def initialize() -> None:
    if not rt.state.initialized:
        start_runtime()


def usable_context() -> rt.Context:
    """The current context, unless a kernel has failed in it."""
    context = rt.implicit_context()
    context.check()
    return context
