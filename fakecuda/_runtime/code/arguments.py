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


def _buffer_in(extra: int) -> tuple[int, int]:
    """`extra` is a list of keys and values that gives the arguments already packed, by address and size."""
    words = ctypes.cast(extra, ctypes.POINTER(ctypes.c_uint64))
    options: dict[int, int] = {}
    while (key := words[2 * len(options)]) in {_BUFFER_POINTER, _BUFFER_SIZE} - options.keys():
        options[key] = words[2 * len(options) + 1]
    if key != _END or len(options) < 2 or not all(options.values()):
        raise invalid_value("`extra` must give a buffer and a pointer to its size, and nothing else")
    return options[_BUFFER_POINTER], ctypes.c_size_t.from_address(options[_BUFFER_SIZE]).value


def _is_by_extra(pointers: int, extra: int) -> bool:
    if extra and pointers and ctypes.c_uint64.from_address(extra).value != _END:
        raise invalid_value("the arguments are given by both kernelParams and extra")
    return bool(extra and not pointers)


def pack_either(kernel: Kernel, pointers: int, extra: int, given_sizes: list[int] | None = None) -> bytes:
    """For a kernel node, which takes both `kernelParams` and `extra`."""
    if not _is_by_extra(pointers, extra):
        return pack(kernel, pointers, given_sizes)
    address, size = _buffer_in(extra)
    if size < kernel.parameter_bytes:
        raise invalid_value(f"{kernel.name} takes {kernel.parameter_bytes} bytes of arguments, not {size}")
    return ctypes.string_at(address, kernel.parameter_bytes)


def pack_for_launch(kernel: Kernel, pointers: int, extra: int) -> bytes:
    if not _is_by_extra(pointers, extra) or ctypes.c_uint64.from_address(extra).value == _END:
        return pack(kernel, pointers)
    address, size = _buffer_in(extra)
    _check_not_too_many(kernel, size)
    return fit(kernel, ctypes.string_at(address, size)) if kernel.parameter_bytes else b""


def _check_not_too_many(kernel: Kernel, size: int) -> None:
    if size > kernel.parameter_bytes:
        detail = f"{kernel.name} takes {kernel.parameter_bytes} bytes of arguments, and was given {size}"
        raise CudaError(Code.LAUNCH_OUT_OF_RESOURCES, detail)


def fit(kernel: Kernel, packed: bytes) -> bytes:
    """A launch takes a buffer that is too short, unlike a kernel node."""
    _check_not_too_many(kernel, len(packed))
    if not packed:
        raise invalid_value(f"{kernel.name} takes arguments, and was given none")
    return packed.ljust(kernel.parameter_bytes, _JUNK)
