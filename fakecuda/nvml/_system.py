"""Starting and ending, versions, and the texts of errors."""

from __future__ import annotations

import os

from fakecuda._hardware.cards import DRIVER_VERSION
from fakecuda._hardware.usage import process_name
from fakecuda._runtime import CUDA_VERSION
from fakecuda._settings import check_environment
from fakecuda.nvml._library import Failure, Status, also, api, fitted, library

_TEXTS = {
    Status.NVML_SUCCESS: b"Success",
    Status.NVML_ERROR_UNINITIALIZED: b"Uninitialized",
    Status.NVML_ERROR_INVALID_ARGUMENT: b"Invalid Argument",
    Status.NVML_ERROR_NOT_SUPPORTED: b"Not Supported",
    Status.NVML_ERROR_NOT_FOUND: b"Not Found",
    Status.NVML_ERROR_INSUFFICIENT_SIZE: b"Insufficient Size",
    Status.NVML_ERROR_DRIVER_NOT_LOADED: b"Driver Not Loaded",
    Status.NVML_ERROR_ARGUMENT_VERSION_MISMATCH: b"Argument version mismatch",
}


@also("nvmlInit_v2")
def nvmlInit() -> None:
    check_environment()
    library.users += 1


@api
def nvmlInitWithFlags(flags: int) -> None:
    nvmlInit()


@api
def nvmlShutdown() -> None:
    library.users -= 1


@api
def nvmlErrorString(code: int) -> bytes:
    return _TEXTS.get(code, b"Unknown Error")


@api
def nvmlSystemGetDriverVersion(length: int) -> bytes:
    return fitted(DRIVER_VERSION, length)


@api
def nvmlSystemGetNVMLVersion(length: int) -> bytes:
    return fitted(f"{CUDA_VERSION // 1000}.{DRIVER_VERSION}", length)


@also("nvmlSystemGetCudaDriverVersion_v2")
def nvmlSystemGetCudaDriverVersion() -> int:
    return CUDA_VERSION


@api
def nvmlSystemGetProcessName(pid: int, length: int) -> bytes:
    """A long name is cut to fit."""
    if not length:
        raise Failure(Status.NVML_ERROR_INVALID_ARGUMENT)
    try:
        return os.fsencode(process_name(pid))[: length - 1] + b"\0"
    except OSError:
        raise Failure(Status.NVML_ERROR_NOT_FOUND) from None
