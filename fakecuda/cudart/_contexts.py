"""Which context a call works in. The runtime API hides contexts; a program only chooses a device."""

from __future__ import annotations

import threading

from fakecuda import _runtime as rt
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.state import state
from fakecuda._runtime.streams.host_functions import refuse_in_host_function
from fakecuda._start import start_runtime


class _Choice(threading.local):
    ordinal = 0
    has_context: bool | None = None  # None before the thread's first use of a device, and False after a reset
    overrides: rt.Context | None = None  # PyCUDA's current context when the choice was made


_choice = _Choice()
_retained: dict[rt.Device, rt.Context] = {}


def initialize() -> None:
    if not state.initialized:
        start_runtime()


def device(ordinal: int) -> rt.Device:
    initialize()
    return rt.device(ordinal)


def primary_context(device: rt.Device) -> rt.Context:
    context = _retained.get(device)
    if context is None or context.destroyed:
        try:
            context = _retained[device] = rt.retain_primary_context(device)
        except CudaError as fault:  # of a kernel, before the device was reset
            raise CudaError(Code.DEVICE_UNAVAILABLE, fault.detail) from None
    return context


def _pycuda_context() -> rt.Context | None:
    """The context that PyCUDA has made current, unless cudaSetDevice has since chosen another device."""
    stack = rt.context_stack()
    if not stack or (stack[-1] is _choice.overrides and stack[-1].device.ordinal != _choice.ordinal):
        return None
    return stack[-1]


def current_device() -> rt.Device:
    context = _pycuda_context()
    return device(_choice.ordinal) if context is None else context.device


def current_context() -> rt.Context:
    refuse_in_host_function()
    _choice.has_context = True
    return _pycuda_context() or primary_context(device(_choice.ordinal))


def note_reset() -> None:
    _choice.has_context = False


def was_reset() -> bool:
    """Whether the thread has not used a device since its cudaDeviceReset."""
    return _choice.has_context is False and _pycuda_context() is None


def usable_context() -> rt.Context:
    """The current context, unless a kernel has failed in it."""
    context = current_context()
    context.check()
    return context


def context_on(chosen: rt.Device) -> rt.Context:
    """For a call that names a device."""
    return usable_context() if chosen is current_device() else primary_context(chosen)


def prefer_device(ordinal: int) -> None:
    """For a thread that has no device yet."""
    if not _choice.has_context:
        choose_device(ordinal)


def choose_device(ordinal: int) -> None:
    device(ordinal)
    stack = rt.context_stack()
    _choice.ordinal, _choice.overrides = ordinal, stack[-1] if stack else None
