"""NVML, which programs load as libnvidia-ml.so.1. It answers for the configured devices, and never initialises CUDA."""

from fakecuda.nvml import _devices, _system, _use  # noqa: F401
