"""Turns what Python code passes for a pointer into an address."""

from __future__ import annotations

import ctypes
import numbers
from typing import Any

import numpy as np


class BufferAddress(int):
    """The address of a Python buffer. Unlike a C pointer it knows its limits, so a copy need not overrun it."""

    buffer: object
    size: int
    is_writable: bool


class ParameterArray(int):
    """The address of the pointers to a kernel's arguments, which Python code gave as values of these sizes."""

    sizes: list[int]


_CTYPES_VALUES = (ctypes._SimpleCData, ctypes._Pointer, ctypes.Array, ctypes.Structure, ctypes.Union)


def address_of(value: Any, keep: list[object]) -> int:
    """Accepts None, an int, a buffer, a PyCUDA allocation, or a device array.

    As in cuda.bindings 13.0, a NumPy scalar and a ctypes pointer are buffers: they give their own address.
    """
    if value is None:
        return 0
    if isinstance(value, int):
        return _checked(value)
    keep.append(value)
    if isinstance(value, _CTYPES_VALUES):
        if hasattr(value, "getPtr"):  # one of the API's structs
            raise _not_an_address(value)
        return ctypes_address(value)
    if hasattr(value, "__cuda_array_interface__"):
        return int(value.__cuda_array_interface__["data"][0])
    if _is_device_pointer(value):
        return _checked(int(value))
    return _address_of_buffer(value)


def ctypes_address(value: Any) -> BufferAddress:
    return _buffer_address(value, ctypes.addressof(value), ctypes.sizeof(value), True)


def _is_device_pointer(value: Any) -> bool:
    """One of PyCUDA's, or the driver bindings' CUdeviceptr."""
    is_cudas = any(base.__module__.partition(".")[0] in ("pycuda", "fakecuda", "cuda") for base in type(value).__mro__)
    return is_cudas and hasattr(value, "__int__") and not hasattr(value, "__len__")


def kernel_parameters_address(value: Any, keep: list[object]) -> int:
    """Also accepts `(values, types)`, where a type is a ctypes type, or None for a value that has its own."""
    if not isinstance(value, tuple):
        return address_of(value, keep)
    if len(value) != 2 or len(value[0]) != len(value[1]):
        raise TypeError("kernel parameters are (values, types): two tuples of the same length")
    parameters = [_parameter(item, ctype, keep) for item, ctype in zip(*value, strict=True)]
    keep.extend(parameters)
    array = ParameterArray(address_of((ctypes.c_uint64 * len(parameters))(*map(ctypes.addressof, parameters)), keep))
    array.sizes = [ctypes.sizeof(parameter) for parameter in parameters]
    return array


def _parameter(value: Any, ctype: Any, keep: list[object]) -> Any:
    if ctype is ctypes.c_void_p and isinstance(value, ctypes.c_void_p):
        return value
    if ctype is ctypes.c_void_p and isinstance(value, numbers.Integral):
        return ctypes.c_uint64(_checked(int(value)))
    if ctype is ctypes.c_void_p or (ctype is None and isinstance(value, int)):
        return ctypes.c_uint64(address_of(value, keep))
    if ctype is not None:
        return value if isinstance(value, ctype) else ctype(value)
    data = bytes(memoryview(value))
    return (ctypes.c_char * len(data)).from_buffer_copy(data)


def _not_an_address(value: Any) -> TypeError:
    return TypeError(f"expected an address or a buffer, got {type(value).__name__}")


def _checked(address: int) -> int:
    if not 0 <= address < 1 << 64:
        raise OverflowError(f"{address} is not an address")
    return address


def _address_of_buffer(value: Any) -> BufferAddress:
    try:
        array = value if isinstance(value, np.ndarray) else np.asarray(memoryview(value))
    except TypeError:
        raise _not_an_address(value) from None
    if not (array.flags.c_contiguous or array.flags.f_contiguous):
        raise ValueError("the buffer is not contiguous")
    return _buffer_address(array, array.ctypes.data, array.nbytes, array.flags.writeable)


def _buffer_address(buffer: object, start: int, size: int, is_writable: bool) -> BufferAddress:
    address = BufferAddress(start)
    address.buffer, address.size, address.is_writable = buffer, size, is_writable
    return address
