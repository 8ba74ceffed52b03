"""The names that an image's PTX gives to files, and whose each file is."""

from __future__ import annotations

import os
import re
from functools import lru_cache

from fakecuda._compile import text

STRING_SOURCE = "kernel.cu"  # PyCUDA's name for it, which `__FILE__` and failed assertions show
EMPTY_FOLDER = "/nonexistent"  # where NVRTC is told that such a source is, since it looks for headers beside it
OWN_HEADERS = "<fakecuda>"
CUDA_HEADERS = "<cuda>"
CLIENT_SOURCES = "/<generated>/"  # the folder of the kernels that a client writes for its own operations
PACKAGE_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep
_STRING_MARK = r"^<[0-9a-f]+>/"

# Programs that nvcc built, here or elsewhere, name the headers of a wheel, a toolkit and the host's compiler.
_LIBRARY_FILE = (
    rf"^(?:{OWN_HEADERS}|{CUDA_HEADERS}|/usr/include/|/usr/lib/gcc/)|__nv_nvrtc_builtin_header|/nvidia/cu\d+/"
    r"|/cuda(?:-[\d.]+)?/(?:bin/\.\./+)?(?:targets/[^/]+/)?include/|/bin/+\.\./+(?:targets/[^/]+/)?include/"
    r"|/_compile/dialect/include/|/include/(?:cccl|crt|c\+\+)/"
)
# The packages between a user's Python and our libraries. Their tests are their users.
_CLIENT_FILE = re.compile(r"/(?:site|dist)-packages/(?:numba|numba_cuda|cuda|cupyx?|torch|triton)/(?!(?:.*/)?tests/)")


def absolute(path: str) -> str:
    try:
        return os.path.abspath(path)
    except FileNotFoundError:  # the current folder was removed
        return os.path.normpath(os.path.join(os.sep, path))


def string_source_name(source: str, name: str = STRING_SOURCE) -> str:
    """Distinct for each text, so that linked modules keep their sources apart."""
    return f"<{text.digest(text.encode(source))[:12]}>/{name}"


def is_string_source(name: str) -> bool:
    return re.match(_STRING_MARK, name) is not None


def given_name(name: str) -> str:
    """What a string source was called when it was compiled."""
    return re.sub(_STRING_MARK, "", name)


def looks_like_library_file(name: str) -> bool:
    return re.search(_LIBRARY_FILE, name) is not None


@lru_cache(maxsize=4096)
def is_client_file(name: str) -> bool:
    return CLIENT_SOURCES in name or _CLIENT_FILE.search(name) is not None
