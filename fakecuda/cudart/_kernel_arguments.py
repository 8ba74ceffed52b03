"""A launch's arguments: from C's array of pointers to the bytes that a kernel reads, and back."""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import ParameterArray
from fakecuda._runtime.errors import invalid_value

_END, _BUFFER_POINTER, _BUFFER_SIZE = range(3)  # CU_LAUNCH_PARAM_*


def shape(dim3: Any) -> rt.Dim3:
    return dim3.x, dim3.y, dim3.z


def pack(kernel: rt.Kernel, pointers: int) -> bytes:
    parameters = kernel.function.parameters
    sizes = [parameter.size for parameter in parameters]
    if isinstance(pointers, ParameterArray) and pointers.sizes != sizes:
        raise invalid_value(f"{kernel.name} takes arguments of {sizes} bytes, not of {pointers.sizes}")
    addresses = (ctypes.c_uint64 * len(parameters)).from_address(pointers)[:] if pointers else [0] * len(parameters)
    if not all(addresses):
        raise invalid_value(f"{kernel.name} takes {len(parameters)} arguments, and a pointer to one is null")
    packed = bytearray(kernel.function.parameter_bytes)
    for parameter, address in zip(parameters, addresses, strict=True):
        packed[parameter.offset : parameter.offset + parameter.size] = ctypes.string_at(address, parameter.size)
    return bytes(packed)


def unpack(kernel: rt.Kernel, packed: bytes) -> list[bytes]:
    return [packed[parameter.offset : parameter.offset + parameter.size] for parameter in kernel.function.parameters]


def from_extra(kernel: rt.Kernel, extra: int) -> bytes:
    """`extra` is a list of keys and values that gives the arguments already packed."""
    words = ctypes.cast(extra, ctypes.POINTER(ctypes.c_uint64))
    options: dict[int, int] = {}
    while (key := words[2 * len(options)]) in {_BUFFER_POINTER, _BUFFER_SIZE} - options.keys():
        options[key] = words[2 * len(options) + 1]
    if key != _END or len(options) < 2 or not all(options.values()):
        raise invalid_value("`extra` must give a buffer and a pointer to its size, and nothing else")
    needed = kernel.function.parameter_bytes
    if (size := ctypes.c_size_t.from_address(options[_BUFFER_SIZE]).value) < needed:
        raise invalid_value(f"{kernel.name} takes {needed} bytes of arguments, not {size}")
    return ctypes.string_at(options[_BUFFER_POINTER], needed)
