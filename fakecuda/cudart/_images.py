"""The device code behind a program's pointers to kernels and variables. Each context loads it when first needed."""

from __future__ import annotations

import ctypes
import functools
import itertools
import threading
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from fakecuda import _compile
from fakecuda import _runtime as rt
from fakecuda._compile.images import fatbin
from fakecuda._runtime.errors import Code, CudaError
from fakecuda.cudart._handles import HandleTable

_WRAPPER_MAGIC = 0x466243B1
_LINKED_WRAPPER_VERSION = 2

_loading = threading.RLock()
_loaded: weakref.WeakSet[Library] = weakref.WeakSet()


class Library:
    """A fat binary or a library. Contexts have their own variables, but share the managed ones."""

    def __init__(self, read_images: Callable[[], list[_compile.Image]]) -> None:
        self.handle = rt.new_handle()
        self.kernel_handles: dict[str, int] = {}
        self._read_images = read_images
        self._modules: dict[rt.Context, rt.Module] = {}

    def module(self, context: rt.Context) -> rt.Module:
        if (module := self._modules.get(context)) is not None:
            return module
        with _loading:
            if context not in self._modules:
                module = rt.Module(context, self._read_images(), managed_from=next(iter(self._modules.values()), None))
                self._modules = {other: loaded for other, loaded in self._modules.items() if not other.destroyed}
                self._modules[context] = module
                _loaded.add(self)
            return self._modules[context]

    def managed_variables(self) -> list[rt.Allocation]:
        return [variable for module in self._modules.values() for variable in module.managed_variables.values()]

    def restart_if_unused(self, reset: rt.Device) -> None:
        """The managed variables start again, as they do when code is loaded anew."""
        if self._modules and all(context.destroyed and context.device is reset for context in self._modules):
            module = next(iter(self._modules.values()))
            for variable in module.managed_variables.values():
                ctypes.memset(variable.address, 0, variable.size)
            module.initialize(module.managed_variables)

    def unload(self) -> None:
        while self._modules:
            self._modules.popitem()[1].unload()


def destroy_context(context: rt.Context, spared: set[rt.Allocation]) -> None:
    """Managed variables keep their addresses, because the host's code asks for those only once."""
    with _loading:
        codes = list(_loaded)
        managed = {variable for code in codes for variable in code.managed_variables()}
    context.destroy(spared | managed)
    with _loading:
        for code in codes:
            code.restart_if_unused(context.device)


class Symbol(NamedTuple):
    code: Library
    name: str
    is_kernel: bool


class LibraryKernel:
    """A cudaKernel_t from cudaLibraryGetKernel."""

    def __init__(self, code: Library, name: str) -> None:
        self.handle = rt.new_handle()
        self.symbol = Symbol(code, name, is_kernel=True)


library_kernels: HandleTable[LibraryKernel] = HandleTable("a kernel")
handle_of_kernel: weakref.WeakKeyDictionary[rt.Kernel, int] = weakref.WeakKeyDictionary()


class _SymbolInfo(ctypes.Structure):
    _fields_ = (
        ("image_number", ctypes.c_uint64),
        ("fatbin_wrapper", ctypes.c_uint64),
        ("device_name", ctypes.c_char_p),
        ("is_kernel", ctypes.c_uint64),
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
_libraries: dict[int, tuple[Any, dict[int, Library]]] = {}


def add_library(find_symbol: int) -> None:
    _libraries.setdefault(find_symbol, (_FindSymbol(find_symbol), {}))


def _find_symbol(address: int) -> Symbol | None:
    info = _SymbolInfo()
    for find, codes in list(_libraries.values()):
        if find(address, info):
            if info.image_number not in codes:
                codes.setdefault(info.image_number, Library(functools.partial(_unwrap, info.fatbin_wrapper)))
            return Symbol(codes[info.image_number], info.device_name.decode(), bool(info.is_kernel))
    kernel = library_kernels.get(address)
    return kernel.symbol if kernel else None


def is_kernel(handle: int) -> bool:
    return (symbol := _find_symbol(handle)) is not None and symbol.is_kernel


def find_kernel(handle: int, context: rt.Context) -> rt.Kernel:
    symbol = _find_symbol(handle)
    if symbol is None or not symbol.is_kernel:
        status = Code.INVALID_HANDLE if handle else Code.INVALID_DEVICE_FUNCTION
        raise CudaError(status, f"{handle:#x} is not the address of a __global__ function")
    module = symbol.code.module(context)
    if symbol.name not in module.ptx.kernels:
        detail = f"the program has no PTX for {symbol.name}: rebuild all of it with `fakecuda nvcc`"
        raise CudaError(Code.NO_BINARY_FOR_GPU, detail)
    kernel = module.kernel(symbol.name)
    handle_of_kernel[kernel] = handle
    return kernel


def find_variable(address: int, context: rt.Context) -> rt.Allocation:
    symbol = _find_symbol(address)
    if symbol is None or symbol.is_kernel:
        detail = "pass the __device__ or __constant__ variable itself, not its name or its address"
        raise CudaError(Code.INVALID_SYMBOL, f"{address:#x} is not a device variable: {detail}")
    return symbol.code.module(context).variable(symbol.name)


def container_at(address: int) -> bytes:
    return ctypes.string_at(address, fatbin.container_size(ctypes.string_at(address, fatbin.CONTAINER_HEADER.size)))


def _unwrap(address: int) -> list[_compile.Image]:
    wrapper = _Wrapper.from_address(address)
    if wrapper.magic != _WRAPPER_MAGIC:
        raise CudaError(Code.INVALID_IMAGE, "the program's device code is not a fat binary")
    if wrapper.version != _LINKED_WRAPPER_VERSION:
        return rt.read_images(container_at(wrapper.container))
    # The device linker's own result is machine code, so the objects that it linked are linked again.
    images, refusals = [], []
    for container in itertools.takewhile(bool, wrapper.linked_containers):
        try:
            images += rt.read_images(container_at(container))
        except CudaError as refusal:
            if refusal.code is not Code.NO_BINARY_FOR_GPU:
                raise
            refusals.append(refusal)  # libcudadevrt is one of these, and the runtime has its own
    if not images:
        raise refusals[0]
    linked_resources = fatbin.read_resources(container_at(wrapper.container))
    return [image._replace(kernels=linked_resources) for image in images]
