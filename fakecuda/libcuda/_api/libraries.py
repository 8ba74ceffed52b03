"""Libraries and their kernels, which belong to no context."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, needs
from fakecuda._cuda_abi.checks import read_options
from fakecuda._runtime import by_handle, invalid_value
from fakecuda._runtime.code.images import logging_to, read_file, read_memory
from fakecuda._runtime.code.libraries import Library, LibraryKernel, load_library
from fakecuda._runtime.state import this_thread
from fakecuda.libcuda._api.functions import parameter_info
from fakecuda.libcuda._handles import symbol_name, usable_context
from fakecuda.libcuda._jit import read_jit_options
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types


def _context_if_any() -> rt.Context | None:
    return usable_context() if this_thread.stack and not rt.current_context().destroyed else None


def _check_options(options: Pointer, values: Pointer, count: int) -> None:
    read_options(options, values, count, types.CUlibraryOption.CU_LIBRARY_NUM_OPTIONS - 1)


@api
def cuLibraryLoadData(
    code: int,
    jitOptions: Pointer,
    jitOptionsValues: Pointer,
    numJitOptions: int,
    libraryOptions: Pointer,
    libraryOptionValues: Pointer,
    numLibraryOptions: int,
) -> int:
    _check_options(libraryOptions, libraryOptionValues, numLibraryOptions)
    with logging_to(read_jit_options(jitOptions, jitOptionsValues, numJitOptions)) as options:
        return load_library(read_memory(code), options, _context_if_any()).handle


@api
def cuLibraryLoadFromFile(
    fileName: bytes,
    jitOptions: Pointer,
    jitOptionsValues: Pointer,
    numJitOptions: int,
    libraryOptions: Pointer,
    libraryOptionValues: Pointer,
    numLibraryOptions: int,
) -> int:
    _check_options(libraryOptions, libraryOptionValues, numLibraryOptions)
    with logging_to(read_jit_options(jitOptions, jitOptionsValues, numJitOptions)) as options:
        return load_library(read_file(fileName), options, _context_if_any()).handle


@api
def cuLibraryUnload(library: int) -> None:
    by_handle(Library, library).unload()


@api
def cuLibraryGetKernel(library: int, name: bytes) -> int:
    return by_handle(Library, library).kernel(symbol_name(name), _context_if_any()).handle


@api
def cuLibraryGetKernelCount(lib: int) -> int:
    return len(by_handle(Library, lib).kernel_names(_context_if_any()))


@api
def cuLibraryEnumerateKernels(numKernels: int, lib: int) -> list[int]:
    library, context = by_handle(Library, lib), _context_if_any()
    return [library.kernel(name, context).handle for name in library.kernel_names(context)[:numKernels]]


@api
def cuLibraryGetModule(library: int) -> int:
    return by_handle(Library, library).module(usable_context()).handle


@api
@needs("dptr", "bytes")
def cuLibraryGetGlobal(library: int, name: bytes) -> tuple[int, int]:
    variable = by_handle(Library, library).module(usable_context()).variable(symbol_name(name))
    return variable.address, variable.size


@api
@needs("dptr", "bytes")
def cuLibraryGetManaged(library: int, name: bytes) -> tuple[int, int]:
    context = _context_if_any() or rt.implicit_primary_context(rt.current_device())  # which keeps the memory
    variable = by_handle(Library, library).managed_variable(symbol_name(name), context)
    return variable.address, variable.size


@api
def cuKernelGetFunction(kernel: int) -> int:
    return by_handle(LibraryKernel, kernel).symbol.kernel(usable_context()).handle


@api
def cuKernelGetLibrary(kernel: int) -> int:
    return by_handle(LibraryKernel, kernel).symbol.library.handle


@api
def cuKernelGetName(hfunc: int) -> bytes:
    if not hfunc:
        raise invalid_value("hfunc is null")
    return by_handle(LibraryKernel, hfunc).symbol.name.encode()


@api
@needs("paramOffset")
def cuKernelGetParamInfo(kernel: int, paramIndex: int) -> tuple[int, int]:
    return parameter_info(by_handle(LibraryKernel, kernel).symbol.kernel(usable_context()), paramIndex)


@api
def cuKernelGetAttribute(attrib: int, kernel: int, dev: int) -> int:
    library, name, _ = by_handle(LibraryKernel, kernel).symbol
    with library.on_device(rt.device(dev)) as module:
        return module.kernel(name).attribute(attrib)


@api
def cuKernelSetAttribute(attrib: int, val: int, kernel: int, dev: int) -> None:
    library, name, _ = by_handle(LibraryKernel, kernel).symbol
    library.configure(name, rt.device(dev), attrib, lambda loaded: loaded.set_attribute(attrib, val))


@api
def cuKernelSetCacheConfig(kernel: int, config: int, dev: int) -> None:
    library, name, _ = by_handle(LibraryKernel, kernel).symbol
    library.configure(name, rt.device(dev), "cache", lambda loaded: loaded.set_cache_config(config))
