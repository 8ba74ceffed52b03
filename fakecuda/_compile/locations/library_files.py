"""Tells the files of libraries from the user's own, whatever the user's folders are called."""

from __future__ import annotations

import os
import re
import site
from functools import cache, lru_cache
from pathlib import PurePath

from fakecuda._compile import file_names

# One of these lies in the include/ of a toolkit, of each of NVIDIA's wheels and of a C++ compiler.
_LANDMARKS = ("cuda_runtime.h", "crt/host_defines.h", "cccl/cub", "curand_kernel.h", "nvtx3", "cuda_profiler_api.h")
_CERTAIN = r"^/usr/(?:include|lib/gcc)/|/include/c\+\+/\d|/_compile/dialect/include/"
_ENVIRONMENT = r"/lib(?:64)?/python[\d.]*t?/(?:site|dist)-packages/"


@lru_cache(maxsize=4096)
def is_library_file(name: str) -> bool:
    """For a file of CUDA's, the host compiler's or a client's. A project may have a cuda/include/ too."""
    if file_names.is_client_file(name):
        return True
    if not file_names.looks_like_library_file(name):
        return False
    if re.search(_CERTAIN, name) or not os.path.isfile(name):
        return True
    folders = [folder for folder in PurePath(name).parents if folder.name == "include"]
    return any(os.path.exists(folder / landmark) for folder in folders for landmark in _LANDMARKS)


def is_installed(path: str) -> bool:
    """For a file or folder of Python itself, of fakecuda, or of a package in some environment."""
    path = os.path.join(os.path.abspath(path), "")
    return path.startswith(_installed_folders()) or re.search(_ENVIRONMENT, path) is not None


@cache
def _installed_folders() -> tuple[str, ...]:
    prefixes = {os.path.abspath(prefix) for prefix in site.PREFIXES}
    folders = {*site.getsitepackages(), site.getusersitepackages()} - prefixes
    folders |= {os.path.dirname(os.__file__), file_names.PACKAGE_FOLDER}
    return tuple(os.path.join(spell(folder), "") for folder in folders for spell in (os.path.abspath, os.path.realpath))
