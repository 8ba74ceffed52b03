"""What can be passed to a kernel, and the bytes that it becomes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fakecuda._pvt_struct import pack
from fakecuda._runtime import add_note
from fakecuda.driver._memory.copies import memcpy_dtoh, memcpy_htod
from fakecuda.driver._memory.device import DeviceAllocation, mem_alloc_like
from fakecuda.driver._memory.host import ManagedAllocation
from fakecuda.driver._streams import Stream

# The allocations that can be passed as they are; the memory pool adds its own.
POINTER_TYPES: list[type] = [DeviceAllocation]


class ArgumentHandler:
    """A host array as an argument. A subclass with a `post_call` makes the call wait for the kernel."""

    def __init__(self, ary: Any) -> None:
        self.array = ary
        self.dev_alloc: DeviceAllocation | None = None

    def get_device_alloc(self) -> DeviceAllocation:
        if self.dev_alloc is None:
            if not hasattr(self.array, "nbytes"):
                kind = type(self.array)
                raise TypeError(f"could not determine array length of '{kind}': unsupported array type or not an array")
            self.dev_alloc = mem_alloc_like(self.array)
        return self.dev_alloc

    def pre_call(self, stream: Stream | None) -> None:
        pass


class In(ArgumentHandler):
    def pre_call(self, stream: Stream | None) -> None:
        memcpy_htod(self.get_device_alloc(), self.array)


class Out(ArgumentHandler):
    def post_call(self, stream: Stream | None) -> None:
        memcpy_dtoh(self.array, self.get_device_alloc())


class InOut(In, Out):
    pass


def _format_and_value(position: int, argument: Any) -> tuple[str, Any]:
    if isinstance(argument, np.number):
        return argument.dtype.char, argument
    if isinstance(argument, tuple(POINTER_TYPES)):
        return "P", argument
    if isinstance(argument, ArgumentHandler):
        return "P", int(argument.get_device_alloc())
    if isinstance(argument, np.ndarray) and isinstance(argument.base, ManagedAllocation):
        return "P", argument.base
    if isinstance(argument, np.ndarray | np.void):
        return f"{argument.nbytes}s", argument
    if interface := getattr(argument, "__cuda_array_interface__", None):
        return "P", interface["data"][0]
    if hasattr(argument, "gpudata"):
        return "P", int(argument.gpudata)
    error = TypeError(f"invalid type on parameter #{position} (0-based)")
    if isinstance(argument, int | float):
        add_note(error, "a number needs a size, as in numpy.int32(1) or numpy.float32(1)")
    raise error


def pack_call(arguments: Sequence[Any]) -> tuple[str, bytes]:
    """The format that the arguments' own types give, and their bytes."""
    parts = [_format_and_value(position, argument) for position, argument in enumerate(arguments)]
    format = "".join(code for code, _ in parts)
    return format, pack(format, *(value for _, value in parts))


def format_of_types(types: Iterable[Any]) -> str:
    """Each is a format string, a dtype or a NumPy scalar type; anything else stands for a pointer."""
    return "".join(map(_format_of_type, types))


def _format_of_type(kind: Any) -> str:
    if isinstance(kind, str):
        return kind
    is_scalar_type = isinstance(kind, type) and issubclass(kind, np.number)
    dtype = np.dtype(kind if is_scalar_type or isinstance(kind, np.dtype) else np.uintp)
    return f"{dtype.itemsize}s" if dtype.char == "V" else dtype.char
