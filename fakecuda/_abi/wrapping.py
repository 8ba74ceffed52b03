"""For a library that stands in front of NVIDIA's own, and changes only a few of its functions."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable
from typing import Any

from fakecuda._abi.header import Declaration
from fakecuda._abi.kinds import Pointer
from fakecuda._abi.library import Library
from fakecuda._abi.types import Types
from fakecuda._compile import CompileFailure
from fakecuda._compile.compilers.in_process import RealLibrary
from fakecuda._runtime import Code, CudaError, invalid_value

_SUCCESS = 0


def wrapper_of(real: RealLibrary, package: str, *, invalid_input: str, internal_error: str) -> Library:
    """Each function passes its arguments to `real`, until `api` replaces it. The keywords name two statuses."""
    types = Types(package)
    statuses = getattr(types, types.header.status)

    def load() -> None:
        try:
            real.functions  # noqa: B018
        except CompileFailure as failure:
            raise CudaError(Code.NOT_FOUND, failure.log) from None

    def status_of(error: CudaError) -> int:
        return int(statuses[invalid_input if error.code is Code.INVALID_VALUE else internal_error])

    library = Library(types, status_of, initialize=load)
    for name, (_, parameters) in types.header.functions.items():
        forward: Callable[..., Any] = functools.partial(real.call, name)
        forward.__annotations__ = {Declaration(*parameter).name: "Pointer" for parameter in parameters}
        library.implementations[name] = forward
    return library


def read_strings(array: Pointer, count: int) -> list[bytes]:
    strings = array.read(count) if array and count > 0 else []
    if len(strings) != count or None in strings:
        raise invalid_value(f"an array of {count} strings is null, or has a null in it")
    return strings


def give_size(data: bytes, size: Pointer) -> int:
    if not size:
        raise invalid_value("the place for the size is null")
    size.write([len(data)])
    return _SUCCESS


def give(data: bytes, buffer: int) -> int:
    if not buffer:
        raise invalid_value("the buffer is null")
    ctypes.memmove(buffer, data, len(data))
    return _SUCCESS
