"""Code that a program loads while it runs: PTX, a fat binary, or what `fakecuda.compiler.compile` returns."""

from __future__ import annotations

import ctypes
import os
from typing import Any

from fakecuda._abi import BufferAddress, Pointer, caller, needs
from fakecuda._cuda_abi.checks import read_options
from fakecuda._runtime import CUDA_VERSION, Code, CudaError, by_handle
from fakecuda._runtime.code.images import logging_to, read_file, read_memory
from fakecuda._runtime.code.libraries import Library, load_library
from fakecuda.cudart import _contexts
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types


def _read_options(options: Pointer, values: Pointer, count: int, known: Any) -> dict[int, int]:
    """The driver takes numbers that the runtime has no name for."""
    return read_options(options, values, count, max(known))


@api
def cudaLibraryLoadData(
    code: int,
    jitOptions: Pointer,
    jitOptionsValues: Pointer,
    numJitOptions: int,
    libraryOptions: Pointer,
    libraryOptionValues: Pointer,
    numLibraryOptions: int,
) -> int:
    _read_options(libraryOptions, libraryOptionValues, numLibraryOptions, types.cudaLibraryOption)
    size = code.size if isinstance(code, BufferAddress) else None
    data = read_memory(code, size)
    with logging_to(_read_options(jitOptions, jitOptionsValues, numJitOptions, types.cudaJitOption)) as options:
        # `fakecuda.cudart` takes what `fakecuda.compiler.compile` made before any device was chosen.
        return load_library(data, options, _contexts.usable_context(), is_portable=size is not None).handle


@api
def cudaLibraryLoadFromFile(
    fileName: bytes,
    jitOptions: Pointer,
    jitOptionsValues: Pointer,
    numJitOptions: int,
    libraryOptions: Pointer,
    libraryOptionValues: Pointer,
    numLibraryOptions: int,
) -> int:
    _read_options(libraryOptions, libraryOptionValues, numLibraryOptions, types.cudaLibraryOption)
    with logging_to(_read_options(jitOptions, jitOptionsValues, numJitOptions, types.cudaJitOption)) as options:
        return load_library(read_file(fileName), options, _contexts.usable_context()).handle


@api
def cudaLibraryUnload(library: int) -> None:
    by_handle(Library, library).unload()


@api
def cudaLibraryGetKernel(library: int, name: bytes) -> int:
    return by_handle(Library, library).kernel(name.decode(errors="replace"), _contexts.usable_context()).handle


@api
def cudaLibraryGetKernelCount(lib: int) -> int:
    return len(by_handle(Library, lib).kernel_names(_contexts.usable_context()))


@api
def cudaLibraryEnumerateKernels(numKernels: int, lib: int) -> list[int]:
    library, context = by_handle(Library, lib), _contexts.usable_context()
    return [library.kernel(name, context).handle for name in library.kernel_names(context)[:numKernels]]


@api
@needs("dptr", "bytes")
def cudaLibraryGetGlobal(library: int, name: bytes) -> tuple[int, int]:
    variable = by_handle(Library, library).module(_contexts.usable_context()).variable(name.decode(errors="replace"))
    return variable.address, variable.size


@api
@needs("dptr", "bytes")
def cudaLibraryGetManaged(library: int, name: bytes) -> tuple[int, int]:
    variable = by_handle(Library, library).managed_variable(name.decode(errors="replace"), _contexts.usable_context())
    return variable.address, variable.size


@api
@needs("funcPtr")
def cudaGetDriverEntryPoint(symbol: bytes, flags: int) -> tuple[int, int]:
    return cudaGetDriverEntryPointByVersion(symbol, CUDA_VERSION, flags)


@api
@needs("funcPtr")
def cudaGetDriverEntryPointByVersion(symbol: bytes, cudaVersion: int, flags: int) -> tuple[int, int]:
    """The addresses are those of our libcuda, so this one call asks that library."""
    from fakecuda._native.installation import library_path

    if not flags and caller.has_own_default_stream:
        flags = types.cudaGetDriverEntryPointFlags.cudaEnablePerThreadDefaultStream
    driver = ctypes.CDLL(None)
    if not (hasattr(driver, "fakecudaMarker") and hasattr(driver, "cuGetProcAddress_v2")):
        driver = ctypes.CDLL(os.path.join(os.path.dirname(library_path()), "libcuda.so.1"))
    address, found = ctypes.c_uint64(), ctypes.c_int()
    arguments = symbol, ctypes.byref(address), cudaVersion, ctypes.c_uint64(flags), ctypes.byref(found)
    if status := driver.cuGetProcAddress_v2(*arguments):
        raise CudaError(Code(status))
    return address.value, found.value
