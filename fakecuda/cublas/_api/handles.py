"""Handles, their modes, and the library's version."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._math import Address, Failure
from fakecuda._runtime.streams.capture_modes import refuse_unsafe_call
from fakecuda.cublas._library import Handle, Status, api, find_handle, types

_TEXTS = {
    Status.CUBLAS_STATUS_SUCCESS: "success",
    Status.CUBLAS_STATUS_NOT_INITIALIZED: "the library was not initialized",
    Status.CUBLAS_STATUS_ALLOC_FAILED: "the resource allocation failed",
    Status.CUBLAS_STATUS_INVALID_VALUE: "an unsupported value or parameter was passed to the function",
    Status.CUBLAS_STATUS_ARCH_MISMATCH: "the function requires an architectural feature absent from the device",
    Status.CUBLAS_STATUS_MAPPING_ERROR: "an access to GPU memory space failed",
    Status.CUBLAS_STATUS_EXECUTION_FAILED: "the function failed to launch on the GPU",
    Status.CUBLAS_STATUS_INTERNAL_ERROR: "an internal operation failed",
    Status.CUBLAS_STATUS_NOT_SUPPORTED: "the requested functionality is not supported",
    Status.CUBLAS_STATUS_LICENSE_ERROR: "the license check failed",
}
_UNKNOWN = "unrecognized status"


def _below(limit: int, value: int) -> int:
    if not 0 <= value < limit:
        raise rt.invalid_value(f"{int(value)} is not from 0 to {limit - 1}")
    return int(value)


@api
def cublasCreate() -> int:
    try:
        refuse_unsafe_call()  # it allocates
        return Handle().handle
    except rt.CudaError as error:
        raise Failure(Status.CUBLAS_STATUS_NOT_INITIALIZED, error.detail) from None


@api
def cublasDestroy(handle: int) -> None:
    """It waits for the device, as the frees inside it do."""
    found = find_handle(handle)
    found.destroy()
    if not (found.context.destroyed or found.context.error):
        found.context.wait_until_idle()


@api
def cublasGetVersion(handle: int) -> int:
    return int(types.CUBLAS_VERSION)


@api
def cublasGetProperty(typename: int) -> int:
    return int((types.CUBLAS_VER_MAJOR, types.CUBLAS_VER_MINOR, types.CUBLAS_VER_PATCH)[_below(3, typename)])


@api
def cublasGetCudartVersion() -> int:
    return rt.CUDA_VERSION


@api
def cublasGetStatusName(status: int) -> bytes:
    return (Status(status).name if status in _TEXTS else _UNKNOWN).encode()


@api
def cublasGetStatusString(status: int) -> bytes:
    return _TEXTS.get(status, _UNKNOWN).encode()


@api
def cublasSetWorkspace(handle: int, workspace: Address, workspaceSizeInBytes: int) -> None:
    """No function here needs one."""
    find_handle(handle)


@api
def cublasSetStream(handle: int, streamId: int) -> None:
    find_handle(handle).stream_handle = int(streamId)


@api
def cublasGetStream(handle: int) -> int:
    return find_handle(handle).stream_handle


@api
def cublasSetPointerMode(handle: int, mode: int) -> None:
    find_handle(handle).has_device_scalars = bool(_below(2, mode))


@api
def cublasGetPointerMode(handle: int) -> int:
    return int(find_handle(handle).has_device_scalars)


@api
def cublasSetAtomicsMode(handle: int, mode: int) -> None:
    find_handle(handle).atomics_mode = _below(2, mode)


@api
def cublasGetAtomicsMode(handle: int) -> int:
    return find_handle(handle).atomics_mode


@api
def cublasSetMathMode(handle: int, mode: int) -> None:
    find_handle(handle).math_mode = _below(32, mode)


@api
def cublasGetMathMode(handle: int) -> int:
    return find_handle(handle).math_mode


@api
def cublasSetSmCountTarget(handle: int, smCountTarget: int) -> None:
    found = find_handle(handle)
    found.sm_count_target = _below(found.device.profile["MULTIPROCESSOR_COUNT"] + 1, smCountTarget)


@api
def cublasGetSmCountTarget(handle: int) -> int:
    return find_handle(handle).sm_count_target


@api
def cublasSetEmulationStrategy(handle: int, emulationStrategy: int) -> None:
    find_handle(handle).emulation_strategy = _below(3, emulationStrategy)


@api
def cublasGetEmulationStrategy(handle: int) -> int:
    return find_handle(handle).emulation_strategy
