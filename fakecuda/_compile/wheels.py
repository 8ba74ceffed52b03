"""Finds the files of NVIDIA's wheels. A CUDA toolkit on the machine is never used."""

from __future__ import annotations

import os
import sys
from functools import cache

# NVRTC opens its built-ins by name, which only works once they are loaded.
NVRTC_LIBRARIES = ("lib/libnvrtc-builtins.so.13.0", "lib/libnvrtc.so.13")
NVJITLINK_LIBRARY = "lib/libnvJitLink.so.13"
_SERIES_FOLDER = os.path.join("nvidia", "cu13")


@cache
def wheel_folders() -> tuple[str, ...]:
    """Every `nvidia/cu13` folder on the path: the wheels may be spread over several environments."""
    candidates = (os.path.abspath(os.path.join(entry, _SERIES_FOLDER)) for entry in sys.path)
    return tuple(dict.fromkeys(filter(os.path.isdir, candidates)))


def wheel_file(relative_path: str) -> str | None:
    candidates = (os.path.join(folder, relative_path) for folder in wheel_folders())
    return next(filter(os.path.exists, candidates), None)


def include_folders() -> list[str]:
    candidates = (os.path.join(folder, name) for folder in wheel_folders() for name in ("include", "include/cccl"))
    return list(filter(os.path.isdir, candidates))


@cache
def wheel_versions() -> dict[str, str]:
    """Read from folder names, since importing `importlib.metadata` costs more than a cached compilation."""
    versions: dict[str, str] = {}
    for folder in wheel_folders():
        for entry in sorted(os.listdir(folder.removesuffix(_SERIES_FOLDER))):
            name, _, version = entry.removesuffix(".dist-info").partition("-")
            if name.startswith("nvidia_") and version:
                versions.setdefault(name, version)
    return versions


def compiler_version() -> str:
    return wheel_versions().get("nvidia_cuda_nvrtc", "13.0.0")


def version_banner() -> str:
    """The answer to `nvcc --version`, in the form that programs parse."""
    version = compiler_version()
    release = version.rpartition(".")[0]
    return (
        "nvcc: NVIDIA (R) Cuda compiler driver\n"
        "fakecuda's stand-in, which compiles with NVRTC\n"
        "Built for machines with no GPU\n"
        f"Cuda compilation tools, release {release}, V{version}\n"
        f"Build cuda_{release}.r{release}/fakecuda\n"
    )
