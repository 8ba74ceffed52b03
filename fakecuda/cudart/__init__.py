"""The CUDA runtime API, with the names and conventions of NVIDIA's `cuda.bindings.runtime`.

A function returns a tuple of its status and its outputs: `err, pointer = cudaMalloc(1024)`. Every enum, struct and
constant of NVIDIA's headers is here. The same functions serve native programs, as libcudart.so.13.
"""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda import _runtime
from fakecuda._abi import Handle as _Handle
from fakecuda.cudart import _api  # noqa: F401
from fakecuda.cudart._library import library as _library
from fakecuda.cudart._types import types as _types

CUDART_VERSION = _runtime.CUDA_VERSION
_HELPERS = (
    "CUDART_VERSION",
    "getLocalRuntimeVersion",
    "library_path",
    "make_cudaExtent",
    "make_cudaPitchedPtr",
    "make_cudaPos",
    "sizeof",
)


def make_cudaExtent(w: int, h: int, d: int) -> Any:
    return _types.cudaExtent(width=w, height=h, depth=d)


def make_cudaPitchedPtr(d: Any, p: int, xsz: int, ysz: int) -> Any:
    return _types.cudaPitchedPtr(ptr=d, pitch=p, xsize=xsz, ysize=ysz)


def make_cudaPos(x: int, y: int, z: int) -> Any:
    return _types.cudaPos(x=x, y=y, z=z)


def sizeof(objType: Any) -> int:
    """Of a struct or a handle, by its class."""
    return ctypes.sizeof(objType.stored_as.ctype if issubclass(objType, _Handle) else objType)


def getLocalRuntimeVersion() -> Any:
    return __getattr__("cudaRuntimeGetVersion")()


def library_path() -> str:
    """Where our libcudart.so.13 is. Once it is loaded, libraries that ask for that name get it."""
    from fakecuda._native import installation

    return installation.library_path()


def __dir__() -> list[str]:
    return sorted({*_HELPERS, *_library.names()})


def __getattr__(name: str) -> Any:
    return __dir__() if name == "__all__" else _library.attribute(name)
