"""A launch's arguments: from C's array of pointers, or from a buffer, to the bytes that a kernel reads, and back."""

from __future__ import annotations

import ctypes

from fakecuda._runtime.code.kernels import Kernel
from fakecuda._runtime.errors import Code, CudaError, invalid_value

_END, _BUFFER_POINTER, _BUFFER_SIZE = range(3)  # CU_LAUNCH_PARAM_*
_JUNK = b"\xcd"  # in a parameter that was given no argument: no pointer is valid, and no number is plausible


def pack(kernel: Kernel, pointers: int, given_sizes: list[int] | None = None) -> bytes:
    """Only a caller in Python knows the sizes of what it gives."""
    parameters = kernel.function.parameters
    sizes = [parameter.size for parameter in parameters]
    if given_sizes is not None and given_sizes != sizes:
        raise invalid_value(f"{kernel.name} takes arguments of {sizes} bytes, not of {given_sizes}")
    addresses = (ctypes.c_uint64 * len(parameters)).from_address(pointers)[:] if pointers else [0] * len(parameters)
    if not all(addresses):
        raise invalid_value(f"{kernel.name} takes {len(parameters)} arguments, and a pointer to one is null")
    packed = bytearray(kernel.function.parameter_bytes)
    for parameter, address in zip(parameters, addresses, strict=True):
        packed[parameter.offset : parameter.offset + parameter.size] = ctypes.string_at(address, parameter.size)
    return bytes(packed)


def unpack(kernel: Kernel, packed: bytes) -> list[bytes]:
    return [packed[parameter.offset : parameter.offset + parameter.size] for parameter in kernel.function.parameters]


def _from_extra(kernel: Kernel, extra: int) -> bytes:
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


def pack_either(kernel: Kernel, pointers: int, extra: int, given_sizes: list[int] | None = None) -> bytes:
    """For a call that takes both `kernelParams` and `extra`."""
    if extra and pointers and ctypes.c_uint64.from_address(extra).value != _END:
        raise invalid_value("the arguments are given by both kernelParams and extra")
    return _from_extra(kernel, extra) if extra and not pointers else pack(kernel, pointers, given_sizes)


def fit(kernel: Kernel, packed: bytes) -> bytes:
    """A launch takes a buffer that is too short, unlike a kernel node."""
    if len(packed) > kernel.parameter_bytes:
        detail = f"{kernel.name} takes {kernel.parameter_bytes} bytes of arguments, and was given {len(packed)}"
        raise CudaError(Code.LAUNCH_OUT_OF_RESOURCES, detail)
    if not packed:
        raise invalid_value(f"{kernel.name} takes arguments, and was given none")
    return packed.ljust(kernel.parameter_bytes, _JUNK)
