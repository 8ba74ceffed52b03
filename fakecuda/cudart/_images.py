"""The device code behind a program's pointers to kernels and variables. Each context loads it when first needed."""

from __future__ import annotations

import ctypes
import enum
import functools
import itertools
from typing import Any

from fakecuda import _compile
from fakecuda import _runtime as rt
from fakecuda._compile.images import fatbin
from fakecuda._runtime.code.images import container_at, read_images
from fakecuda._runtime.code.libraries import Library, LibraryKernel, Symbol
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.state import handles, state

_WRAPPER_MAGIC = 0x466243B1
_LINKED_WRAPPER_VERSION = 2


class SymbolKind(enum.IntEnum):
    """As in csrc/cudart/registration.c."""

    VARIABLE = 0
    KERNEL = 1
    MANAGED_VARIABLE = 2
    TEXTURE = 3
    NORMALIZED_TEXTURE = 4  # whose integers are read as floats
    SURFACE = 5


class _SymbolInfo(ctypes.Structure):
    _fields_ = (
        ("image_number", ctypes.c_uint64),
        ("fatbin_wrapper", ctypes.c_uint64),
        ("device_name", ctypes.c_char_p),
        ("kind", ctypes.c_uint64),
    )


class _Wrapper(ctypes.Structure):
    _fields_ = (
        ("magic", ctypes.c_uint32),
        ("version", ctypes.c_uint32),
        ("container", ctypes.c_uint64),
        ("linked_containers", ctypes.POINTER(ctypes.c_uint64)),
    )


_FindSymbol = ctypes.PYFUNCTYPE(ctypes.c_bool, ctypes.c_uint64, ctypes.POINTER(_SymbolInfo))
# By the address of find_symbol, since a process may have more than one copy of libcudart.
_finders: dict[int, Any] = {}


def add_library(find_symbol: int) -> None:
    _finders.setdefault(find_symbol, _FindSymbol(find_symbol))


def find_registered(address: int) -> tuple[Symbol, int] | None:
    """With its SymbolKind."""
    info = _SymbolInfo()
    for finder, find in list(_finders.items()):
        if find(address, info):
            key, libraries = (finder, info.image_number), state.registered_libraries
            if key not in libraries:
                libraries.setdefault(key, Library(functools.partial(_unwrap, info.fatbin_wrapper)))
            return Symbol(libraries[key], info.device_name.decode(), info.kind == SymbolKind.KERNEL), info.kind
    return None


def _find_symbol(address: int) -> Symbol | None:
    if found := find_registered(address):
        return found[0] if found[1] < SymbolKind.TEXTURE else None
    kernel = handles.get(LibraryKernel, address)
    return kernel.symbol if kernel else None


def kernel_symbol(address: int) -> Symbol:
    if (symbol := _find_symbol(address)) is None or not symbol.is_kernel:
        raise CudaError(Code.INVALID_DEVICE_FUNCTION, f"{address:#x} is not a __global__ function")
    return symbol


def find_kernel(handle: int, context: rt.Context, is_launched: bool = False) -> rt.Kernel:
    symbol = _find_symbol(handle)
    if symbol is None and (function := handles.get(rt.Kernel, handle)) is not None:  # the driver API's
        function.alias = handle
        return function
    if symbol is None or not symbol.is_kernel:
        status = Code.INVALID_HANDLE if handle else Code.INVALID_DEVICE_FUNCTION
        raise CudaError(status, f"{handle:#x} is not the address of a __global__ function")
    try:
        kernel = symbol.kernel_to_launch(context) if is_launched else symbol.kernel(context)
    except CudaError as error:
        if error.code is not Code.NO_BINARY_FOR_GPU:
            raise
        raise CudaError(error.code, f"kernel {symbol.name}: {error.detail}") from None
    kernel.alias = handle
    return kernel


def find_variable(address: int, context: rt.Context) -> rt.Allocation:
    symbol = _find_symbol(address)
    if symbol is None or symbol.is_kernel:
        detail = "pass the __device__ or __constant__ variable itself, not its name or its address"
        raise CudaError(Code.INVALID_SYMBOL, f"{address:#x} is not a device variable: {detail}")
    return symbol.variable(context)


def _unwrap(address: int) -> list[_compile.Image]:
    wrapper = _Wrapper.from_address(address)
    if wrapper.magic != _WRAPPER_MAGIC:
        raise CudaError(Code.INVALID_IMAGE, "the program's device code is not a fat binary")
    if wrapper.version != _LINKED_WRAPPER_VERSION:
        return read_images(container_at(wrapper.container))
    # The device linker's own result is machine code, so the objects that it linked are linked again.
    images, refusals = [], []
    for container in itertools.takewhile(bool, wrapper.linked_containers):
        try:
            images += read_images(container_at(container))
        except CudaError as refusal:
            if refusal.code is not Code.NO_BINARY_FOR_GPU:
                raise
            refusals.append(refusal)  # libcudadevrt is one of these, and the runtime has its own
    if not images:
        raise refusals[0]
    linked_resources = fatbin.read_resources(container_at(wrapper.container))
    return [image._replace(kernels=linked_resources) for image in images]
