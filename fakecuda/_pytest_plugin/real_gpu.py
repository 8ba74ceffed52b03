"""Whether this machine has a working NVIDIA GPU. As a script, it answers with its exit status."""

from __future__ import annotations

import ctypes
import os
import subprocess
import sys


def has_real_gpu() -> bool:
    """Asked in a child process, since one that has initialised CUDA can no longer fork or choose its devices."""
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    others = [folder for folder in folders if not folder.endswith("/fakecuda/_native/by_name")]  # ours would shadow it
    environment = {**os.environ, "LD_LIBRARY_PATH": os.pathsep.join(others)}
    return subprocess.run([sys.executable, "-I", "-S", __file__], capture_output=True, env=environment).returncode == 0


def _count_devices() -> int:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    if hasattr(driver, "fakecudaMarker"):
        return 0
    count = ctypes.c_int()
    return 0 if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)) else count.value


if __name__ == "__main__":
    sys.exit(0 if _count_devices() else 1)
