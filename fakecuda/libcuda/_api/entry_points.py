"""What a program may call before all else: cuInit, the version, the words for errors, and the other functions."""

from __future__ import annotations

import os
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import needs
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._native import unserved_packages
from fakecuda._runtime import Code, CudaError
from fakecuda._start import start_runtime
from fakecuda.libcuda._library import api, stubs
from fakecuda.libcuda._types import types

_LEGACY_STREAM, _PER_THREAD_STREAM = 1, 2
_FOUND, _UNKNOWN, _TOO_NEW = range(3)  # a CUdriverProcAddressQueryResult
_OURS = ("libfakecuda_bridge.", "libcuda.so")
_COMPILERS = ("libnvrtc", "libnvJitLink", "libnvvm")  # they ask for a private table, and work without it


@api
def cuInit(Flags: int) -> None:
    check_flags(Flags, 0)
    unserved_packages.refuse_if_calling()
    if not rt.state.initialized:
        start_runtime()


@api
def cuDriverGetVersion() -> int:
    return rt.CUDA_VERSION


def _known(error: Any) -> Any:
    if not isinstance(error, types.CUresult):
        raise CudaError(Code.INVALID_VALUE, outputs=([None],))
    return error


@api
def cuGetErrorName(error: int) -> bytes:
    return str(_known(error).name).encode()


@api
def cuGetErrorString(error: int) -> bytes:
    return Code(error).text.encode() if _known(error) else b"no error"


@api
@needs("pfn")
def cuGetProcAddress(symbol: bytes, cudaVersion: int, flags: int) -> tuple[int, int]:
    check_flags(flags, _LEGACY_STREAM | _PER_THREAD_STREAM)
    if cudaVersion > rt.CUDA_VERSION:  # no explanation: newer bindings ask for all that they know
        raise CudaError(Code.INVALID_VALUE)
    versions = types.header.versions.get(symbol.decode(errors="replace"), ())
    is_per_thread = bool(flags & _PER_THREAD_STREAM) and any(per_thread for _, per_thread, _ in versions)
    fitting = [name for since, per_thread, name in versions if since <= cudaVersion and per_thread == is_per_thread]
    if not fitting:
        return 0, _TOO_NEW if versions else _UNKNOWN
    if not stubs:
        raise CudaError(Code.NOT_FOUND, "libcuda.so.1 is not loaded, so its functions have no addresses")
    return stubs[0](fitting[-1].encode()), _FOUND


@api
def cuGetProcAddress_v1(symbol: bytes, driverVersion: int, flags: int) -> int:
    if not (address := cuGetProcAddress(symbol, driverVersion, flags)[0]):
        raise CudaError(Code.NOT_FOUND, outputs=(0,))
    return address


@api
def cuGetExportTable(pExportTableId: int | None) -> int:
    """The tables are private to NVIDIA's own libraries, so this always refuses."""
    from fakecuda._compile.locations.native_callers import calling_files

    others = (name for name in map(os.path.basename, calling_files()) if not name.startswith(_OURS))
    name = next(others, "the program")
    detail = (
        f"{name} asked for a private table of NVIDIA's driver, which fakecuda does not provide. "
        "NVIDIA's own runtime and math libraries need those, and cannot run here"
    )
    is_harmless = name.startswith(_COMPILERS) or unserved_packages.is_calling()  # which go on with the CPU
    raise CudaError(Code.NOT_SUPPORTED, "" if is_harmless else detail, outputs=(0,))
