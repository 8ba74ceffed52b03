"""The CUDA driver API. These functions serve native programs and NVIDIA's own bindings, as libcuda.so.1."""

from __future__ import annotations

from fakecuda.libcuda import _api  # noqa: F401
from fakecuda.libcuda._library import library as _library

__getattr__ = _library.attribute
