"""Library that a program loads while it runs: PTX, a fat binary, or what `fakecuda.compiler.compile` returns."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import BufferAddress, Pointer, needs
from fakecuda._compile.images import fatbin
from fakecuda._runtime import by_handle
from fakecuda._runtime.code.libraries import Library
from fakecuda._runtime.errors import Code, CudaError, invalid_value, unsupported
from fakecuda._runtime.state import handles
from fakecuda.cudart import _contexts, _images
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types


def _check_options(options: Pointer, values: Pointer, count: int, known: Any) -> None:
    """The driver takes numbers that the runtime has no name for."""
    if count and not (options and values):
        raise invalid_value("an array of options or of their values is null")
    for option in options.read(count):
        if not 0 <= option <= max(known):
            raise invalid_value(f"{option} is not a {known.__name__}")


@contextmanager
def _jit_options(options: Pointer, values: Pointer, count: int) -> Iterator[list[tuple[int, int]]]:
    """Also ends the caller's logs, and puts the reason for a refusal in the one for errors."""
    _check_options(options, values, count, types.cudaJitOption)
    given, names = dict(zip(options.read(count), values.read(count), strict=True)), types.cudaJitOption

    def write(log: str, text: str) -> None:
        buffer, size = (given.get(names[f"cudaJit{log}LogBuffer{part}"], 0) for part in ("", "SizeBytes"))
        if buffer and (room := size % (1 << 32)):
            data = text.encode()[: room - 1] + b"\0"
            ctypes.memmove(buffer, data, len(data))

    write("Info", "")
    write("Error", "")
    try:
        yield [(key, value % (1 << 32)) for key, value in given.items()]  # a number stands in the place of a pointer
    except CudaError as refusal:
        write("Error", refusal.detail)
        raise


def _load(data: bytes, jit_options: list[tuple[int, int]]) -> int:
    images = rt.read_images(data, jit_options)
    code = Library(lambda: images)
    code.module(_contexts.usable_context())
    return handles.keep(code)


def _module(library: int) -> rt.Module:
    return by_handle(Library, library).module(_contexts.usable_context())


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
    _check_options(libraryOptions, libraryOptionValues, numLibraryOptions, types.cudaLibraryOption)
    if not code:
        raise invalid_value("code is null")
    data = ctypes.string_at(code, code.size if isinstance(code, BufferAddress) else -1)
    with _jit_options(jitOptions, jitOptionsValues, numJitOptions) as options:
        is_cut_short = data.startswith(fatbin.MAGIC) and not isinstance(code, BufferAddress)  # at its first zero
        return _load(_images.container_at(code) if is_cut_short else data, options)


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
    _check_options(libraryOptions, libraryOptionValues, numLibraryOptions, types.cudaLibraryOption)
    try:
        with _jit_options(jitOptions, jitOptionsValues, numJitOptions) as options, open(fileName, "rb") as file:
            return _load(file.read(), options)
    except OSError as error:
        raise CudaError(Code.FILE_NOT_FOUND, f"{os.fsdecode(fileName)}: {error.strerror}") from None


@api
def cudaLibraryUnload(library: int) -> None:
    by_handle(Library, library).unload()


@api
def cudaLibraryGetKernel(library: int, name: bytes) -> int:
    return by_handle(Library, library).kernel(_module(library).kernel(name.decode(errors="replace")).name).handle


@api
def cudaLibraryGetKernelCount(lib: int) -> int:
    return len(_module(lib).ptx.kernels)


@api
def cudaLibraryEnumerateKernels(numKernels: int, lib: int) -> list[int]:
    return [cudaLibraryGetKernel(lib, name.encode()) for name in list(_module(lib).ptx.kernels)[:numKernels]]


@api
@needs("dptr", "bytes")
def cudaLibraryGetGlobal(library: int, name: bytes) -> tuple[int, int]:
    variable = _module(library).variable(name.decode(errors="replace"))
    return variable.address, variable.size


@api
@needs("dptr", "bytes")
def cudaLibraryGetManaged(library: int, name: bytes) -> tuple[int, int]:
    variable = _module(library).variable(name.decode(errors="replace"))
    if variable.kind is not rt.Kind.MANAGED:
        raise CudaError(Code.NOT_FOUND, f"{variable} is not managed")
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
