"""Libraries and their kernels, which belong to no context."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._abi import Pointer, needs
from fakecuda._cuda_abi.checks import read_options
from fakecuda._runtime import by_handle, invalid_value
from fakecuda._runtime.code.images import logging_to, read_file, read_memory
from fakecuda._runtime.code.libraries import Library, LibraryKernel, load_library
from fakecuda._runtime.state import state, this_thread
from fakecuda.libcuda._api.functions import parameter_info
from fakecuda.libcuda._handles import usable_context
from fakecuda.libcuda._jit import jit_options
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
    with logging_to(jit_options(jitOptions, jitOptionsValues, numJitOptions)) as options:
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
    with logging_to(jit_options(jitOptions, jitOptionsValues, numJitOptions)) as options:
        return load_library(read_file(fileName), options, _context_if_any()).handle


@api
def cuLibraryUnload(library: int) -> None:
    by_handle(Library, library).unload()


@api
def cuLibraryGetKernel(library: int, name: bytes) -> int:
    return by_handle(Library, library).kernel(name.decode(errors="replace"), _context_if_any()).handle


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
    variable = by_handle(Library, library).module(usable_context()).variable(name.decode(errors="replace"))
    return variable.address, variable.size


@api
@needs("dptr", "bytes")
def cuLibraryGetManaged(library: int, name: bytes) -> tuple[int, int]:
    context = _context_if_any() or _contexts_on(rt.current_device())[0]
    variable = by_handle(Library, library).managed_variable(name.decode(errors="replace"), context)
    return variable.address, variable.size


def _contexts_on(device: rt.Device) -> list[rt.Context]:
    """A kernel has attributes only once it is loaded, so a device with no context gets its primary one."""
    contexts = [context for context in list(state.contexts) if context.device is device]
    return sorted(contexts, key=lambda context: context.serial) or [rt.implicit_primary_context(device)]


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
    symbol = by_handle(LibraryKernel, kernel).symbol
    return parameter_info(symbol.kernel(_context_if_any() or _contexts_on(rt.current_device())[0]), paramIndex)


@api
def cuKernelGetAttribute(attrib: int, kernel: int, dev: int) -> int:
    return by_handle(LibraryKernel, kernel).symbol.kernel(_contexts_on(rt.device(dev))[0]).attribute(attrib)


@api
def cuKernelSetAttribute(attrib: int, val: int, kernel: int, dev: int) -> None:
    symbol = by_handle(LibraryKernel, kernel).symbol
    for context in _contexts_on(rt.device(dev)):
        symbol.kernel(context).set_attribute(attrib, val)


@api
def cuKernelSetCacheConfig(kernel: int, config: int, dev: int) -> None:
    symbol = by_handle(LibraryKernel, kernel).symbol
    for context in _contexts_on(rt.device(dev)):
        symbol.kernel(context).set_cache_config(config)
