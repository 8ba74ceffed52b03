"""The driver API as a library of the kit. csrc/cuda/library.py has what the build needs."""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Library
from fakecuda._runtime import Code, CudaError
from fakecuda._runtime.streams.host_functions import refuse_in_host_function
from fakecuda.libcuda._types import types

# For the codes that only the runtime API has.
_MORE_GENERAL = {
    Code.INVALID_PITCH_VALUE: Code.INVALID_VALUE,
    Code.INVALID_SYMBOL: Code.NOT_FOUND,
    Code.INVALID_CHANNEL_DESCRIPTOR: Code.INVALID_VALUE,
    Code.INVALID_MEMCPY_DIRECTION: Code.INVALID_VALUE,
    Code.INVALID_FILTER_SETTING: Code.INVALID_VALUE,
    Code.INVALID_NORM_SETTING: Code.INVALID_VALUE,
    Code.INVALID_CONFIGURATION: Code.INVALID_VALUE,
    Code.INVALID_TEXTURE: Code.INVALID_VALUE,
    Code.INVALID_TEXTURE_BINDING: Code.INVALID_VALUE,
    Code.INVALID_SURFACE: Code.INVALID_VALUE,
    Code.INVALID_DEVICE_FUNCTION: Code.INVALID_HANDLE,
}
_OwnSymbol = ctypes.PYFUNCTYPE(ctypes.c_uint64, ctypes.c_char_p)
stubs: list[Any] = []  # the C function that finds the symbols of the stub, once one has called


def _check_usable() -> None:
    refuse_in_host_function()
    if not rt.state.initialized:
        rt.check_process()
        raise CudaError(Code.NOT_INITIALIZED)  # no explanation: it is how libraries ask whether CUDA is in use


def _attach(own_symbol: int) -> None:
    stubs[:] = [_OwnSymbol(own_symbol)]


library = Library(
    types,
    status_of=lambda error: _MORE_GENERAL.get(error.code, error.code),
    initialize=_check_usable,
    without_initializing={
        "cuDriverGetVersion",
        "cuGetErrorName",
        "cuGetErrorString",
        "cuGetExportTable",
        "cuGetProcAddress",
        "cuGetProcAddress_v1",
        "cuInit",
    },
    attach=_attach,
)
api = library.api
