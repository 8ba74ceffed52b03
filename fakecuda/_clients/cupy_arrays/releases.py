"""Which build of CuPy this is."""

from __future__ import annotations

from importlib import import_module

_CUDA_MAJORS = (12, 13)


def unknown(difference: str) -> ImportError:
    return ImportError(f"fakecuda does not know this CuPy, since {difference}: pip install 'cupy-cuda13x==14.2.*'")


def build_version() -> int:
    """Of CUDA, such as 13020."""
    version = int(import_module("cupy_backends.cuda.api.driver").get_build_version())
    if version // 1000 not in _CUDA_MAJORS:
        raise unknown("it was not built for CUDA 12 or 13")
    return version
