"""Calls about the driver as a whole."""

from __future__ import annotations

from fakecuda import _runtime
from fakecuda._start import start_runtime
from fakecuda.driver._conversions import unsigned
from fakecuda.driver._errors import reported_as, unsupported


def init(flags: int = 0) -> None:
    with reported_as("cuInit"):
        if unsigned(flags, 32):
            raise _runtime.invalid_value("the flags must be 0")
        start_runtime()


def get_version() -> tuple[int, int, int]:
    return _runtime.CUDA_VERSION // 1000, _runtime.CUDA_VERSION % 1000 // 10, 0


def get_driver_version() -> int:
    return _runtime.CUDA_VERSION


def get_curand_version() -> tuple[int, int, int]:
    """cuRAND 10.4.0, which comes with CUDA 13.0, split as PyCUDA splits it."""
    return 10, 40, 0


def have_gl_ext() -> bool:
    return True


def initialize_profiler(config_file: str, output_file: str, output_mode: int) -> None:
    raise unsupported(
        "cuProfilerInitialize", "the command-line profiler, nor does CUDA 13; use `fakecuda run --profile`"
    )


def start_profiler() -> None:
    """As on a GPU with no profiler attached, this only needs a context."""
    with reported_as("cuProfilerStart"):
        _runtime.current_context().check()


def stop_profiler() -> None:
    with reported_as("cuProfilerStop"):
        _runtime.current_context().check()
