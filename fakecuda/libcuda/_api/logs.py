"""Callbacks that get the cause of each failure, which PyTorch puts into its exceptions."""

from __future__ import annotations

import ctypes

from fakecuda._runtime import handles, invalid_value, state
from fakecuda.libcuda._library import api

_CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_int, ctypes.c_char_p, ctypes.c_size_t)
_ERROR_LEVEL = 0


@api
def cuLogsRegisterCallback(callbackFunc: int, userData: int) -> int:
    if not callbackFunc:
        raise invalid_value("the callback is null")
    callback = _CALLBACK(callbackFunc)
    handle = handles.new_number()
    state.log_callbacks[handle] = lambda message: callback(userData, _ERROR_LEVEL, message, len(message))
    return handle


@api
def cuLogsUnregisterCallback(callback: int) -> None:
    if state.log_callbacks.pop(callback, None) is None:
        raise invalid_value(f"{callback:#x} is not a registered callback")
