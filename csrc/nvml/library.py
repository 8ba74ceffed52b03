"""libnvidia-ml. `Table` in csrc/bridge/generate.py explains each name."""

from pathlib import Path as _Path

package = "fakecuda.nvml"
sonames = ["libnvidia-ml.so.1"]
headers = ["nvml_queries.h"]
status = "nvmlReturn_t"
failure = "NVML_ERROR_UNKNOWN"
not_started = "NVML_ERROR_DRIVER_NOT_LOADED"
unloaded = "NVML_ERROR_UNINITIALIZED"
is_versioned = False
undeclared = _Path(__file__).with_name("unsupported.txt").read_text().split()
