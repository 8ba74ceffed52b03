"""Sees the Python arguments of a RawKernel or a JIT kernel. The driver gets only pointers, and not even their count."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._clients.cupy_arrays import interposing

_PYTHON_TYPES = {bool: "?", int: "q", float: "d", complex: "D"}
_SCALAR_CODES = "?bBhHiIlLqQefdFD"
_POINTERS = ("ndarray", "MemoryPointer", "TextureObject", "SurfaceObject", "NoneType")


def watch_arguments(function: Any) -> None:
    interposing.call_first(function.Function, _check)


def _check(function: Any, grid: object = (), block: object = (), args: Any = (), *rest: Any, **options: Any) -> None:
    try:
        kernel = rt.by_handle(rt.Kernel, function.ptr)
    except rt.CudaError:
        return  # the launch will say so
    is_watched = rt.observers and not kernel.module.source_map.is_clients_own
    if is_watched and (format := _format(kernel, args)) is not None:
        for observer in rt.observers:
            observer.passing(kernel, format, args)
    if len(args) < (count := len(kernel.function.parameters)):
        raise TypeError(
            f"fakecuda: kernel {kernel.name} takes {count} arguments and was given {len(args)}, "
            "so a GPU's driver would read the others from wild pointers"
        )


def _format(kernel: rt.Kernel, arguments: Sequence[object]) -> str | None:
    """For `struct`, with each argument where the driver will put it. None if the type of one is not known."""
    parameters, format, end = kernel.function.parameters, "", 0
    for number, argument in enumerate(arguments):
        parameter = parameters[number] if number < len(parameters) else None
        code, size = _code(argument)
        if code == "P" and parameter and parameter.dimensions:  # an array also begins with its shape and strides
            code, size = f"{parameter.size}s", parameter.size
        if not code:
            return None
        padding = max(parameter.offset - end, 0) if parameter else 0
        format, end = f"{format}{padding}x{code}" if padding else format + code, end + padding + size
    return format


def _code(argument: object) -> tuple[str, int]:
    if isinstance(argument, np.ndarray | np.generic):
        is_scalar = argument.dtype.char in _SCALAR_CODES and argument.size == 1
        return argument.dtype.char if is_scalar else f"{argument.nbytes}s", argument.nbytes
    if code := _PYTHON_TYPES.get(type(argument)):
        return code, np.dtype(code).itemsize
    is_pointer = isinstance(argument, sys.modules["cupy"].ndarray) or type(argument).__name__ in _POINTERS
    return ("P", 8) if is_pointer else ("", 0)
