"""Code that a program loads while it runs: PTX, a fat binary, or what `fakecuda.compiler.compile` returns."""

from __future__ import annotations

from typing import Any

from fakecuda._abi import BufferAddress, Pointer, needs
from fakecuda._runtime import by_handle
from fakecuda._runtime.code.images import logging_to, read_file, read_memory
from fakecuda._runtime.code.libraries import Library, load_library
from fakecuda._runtime.errors import invalid_value, unsupported
from fakecuda.cudart import _contexts
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types


def _read_options(options: Pointer, values: Pointer, count: int, known: Any) -> dict[int, int]:
    """The driver takes numbers that the runtime has no name for."""
    if count and not (options and values):
        raise invalid_value("an array of options or of their values is null")
    given = dict(zip(options.read(count), values.read(count), strict=True))
    for option in given:
        if not 0 <= option <= max(known):
            raise invalid_value(f"{option} is not a {known.__name__}")
    return given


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
    data = read_memory(code, code.size if isinstance(code, BufferAddress) else None)
    with logging_to(_read_options(jitOptions, jitOptionsValues, numJitOptions, types.cudaJitOption)) as options:
        return load_library(data, options, _contexts.usable_context()).handle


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
def cudaGetDriverEntryPoint(symbol: bytes, flags: int) -> tuple[int, int]:
    """Libraries probe for driver functions, and some look at the outputs in place of the status."""
    refusal = unsupported(f"the driver API, of which {symbol.decode(errors='replace')} was asked for")
    refusal.outputs = (0, types.cudaDriverEntryPointQueryResult.cudaDriverEntryPointSymbolNotFound)
    raise refusal


@api
def cudaGetDriverEntryPointByVersion(symbol: bytes, cudaVersion: int, flags: int) -> tuple[int, int]:
    return cudaGetDriverEntryPoint(symbol, flags)
