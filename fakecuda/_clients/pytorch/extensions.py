"""`torch.utils.cpp_extension` builds with our toolkit, and keeps what it builds where no run on a GPU looks."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from typing import Any

import torch

from fakecuda._clients.pytorch import builds
from fakecuda._native import toolkit
from fakecuda._native.errors import NativeError
from fakecuda._settings import settings


def use_toolkit(builder: Any) -> None:
    try:
        builder.CUDA_HOME = str(toolkit.toolkit_root())
    except NativeError:  # it is imported for much else, so the error waits for a build that needs nvcc
        builder.CUDA_HOME = None
    builder._join_cuda_home = _in_toolkit
    builder._get_build_directory = _build_folder
    if shutil.which("ninja") is None:  # the environment was not activated
        os.environ["PATH"] = os.pathsep.join([os.environ.get("PATH", os.defpath), sysconfig.get_path("scripts")])


def _in_toolkit(*parts: str) -> str:
    """An extension names its libraries by their sonames, which PyTorch has loaded by then."""
    if not str(torch.version.cuda).startswith("13."):  # it would read PyTorch's cudaDeviceProp at the wrong offsets
        raise RuntimeError(
            f"fakecuda builds extensions with CUDA 13, whose structs differ from those of this PyTorch's CUDA "
            f"{torch.version.cuda}: {builds.ADVICE}"
        )
    return str(toolkit.toolkit_root().joinpath(*(toolkit.BY_SONAME,) if parts == ("lib64",) else parts))


def _build_folder(name: str, verbose: bool) -> str:
    """In place of TORCH_EXTENSIONS_DIR, which is often shared with other machines or built into an image."""
    build = f"{sys.implementation.cache_tag}-torch{torch.__version__}-{settings.device.architecture}"
    folder = os.path.join(settings.cache_dir, "torch_extensions", build, name)
    os.makedirs(folder, exist_ok=True)
    return folder
