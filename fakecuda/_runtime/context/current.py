"""Which context a call gets. Each thread has one stack of them, whichever API it calls, and the last is current.

The driver API needs a current context. The runtime API uses that too, and if there is none it makes the primary context
of the thread's device current.
"""

from __future__ import annotations

from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.context.devices import Device, check_initialized, device
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.revision import revise
from fakecuda._runtime.state import scheduler, this_thread
from fakecuda._runtime.streams.host_functions import refuse_in_host_function


def active_primary_context(device: Device) -> Context | None:
    context = device.primary_context
    return None if context is None or context.destroyed else context


def retain_primary_context(device: Device) -> Context:
    """The device's one shared context, with a reference for the caller to release."""
    with scheduler.lock:
        context = active_primary_context(device) or Context(device, is_primary=True)
        context.references += 1
        return context


def current_context() -> Context:
    """It may have been destroyed, and then fails every call."""
    stack = this_thread.stack
    if stack and not stack[-1].destroyed:
        return stack[-1]
    refuse_in_host_function()
    check_initialized()
    if not stack:
        raise CudaError(Code.INVALID_CONTEXT, "no context is current in this thread: push one, or make one")
    stack[-1] = stack[-1].latest
    return stack[-1]


def push_context(context: Context) -> None:
    refuse_in_host_function()
    this_thread.stack.append(context)
    revise()


def set_current_context(context: Context | None) -> None:
    """Replace the current context; None pops it."""
    refuse_in_host_function()
    this_thread.stack[-1:] = [] if context is None else [context]
    revise()


def implicit_primary_context(device: Device) -> Context:
    """The primary context, to which the runtime API holds one reference for the life of the process."""
    device.was_reset = False
    if (context := active_primary_context(device)) is not None and device.is_retained_implicitly:
        return context
    if device.fault is not None and context is None:
        raise CudaError(Code.DEVICE_UNAVAILABLE, f"the device is lost to this process after {device.fault.detail}")
    with scheduler.lock:
        context = active_primary_context(device) or Context(device, is_primary=True)
        context.references += not device.is_retained_implicitly
        device.is_retained_implicitly = True
        return context


def implicit_context() -> Context:
    """The context of a call to the runtime API."""
    refuse_in_host_function()
    stack = this_thread.stack
    if not stack or (stack[-1].is_primary and (stack[-1].destroyed or not stack[-1].device.is_retained_implicitly)):
        set_current_context(implicit_primary_context(current_device()))
    return stack[-1]


def context_on(chosen: Device) -> Context:
    """For a call that names a device, which need not be the current one."""
    if chosen is not current_device():
        return implicit_primary_context(chosen)
    context = implicit_context()
    context.check()
    return context


def current_device() -> Device:
    stack = this_thread.stack
    return stack[-1].device if stack else device(this_thread.device_ordinal)


def set_device(chosen: Device) -> None:
    """Its primary context takes the place of the current context, even of one on the same device."""
    refuse_in_host_function()
    this_thread.device_ordinal = chosen.ordinal
    set_current_context(implicit_primary_context(chosen))


def prefer_device(chosen: Device) -> None:
    """For a thread that has no context yet."""
    if was_reset():
        set_current_context(None)
    if not this_thread.stack:
        this_thread.device_ordinal = chosen.ordinal
        revise()


def was_reset() -> bool:
    """Whether the runtime API would take a primary context that has not been used since its device was reset."""
    return current_device().was_reset and all(top.is_primary for top in this_thread.stack[-1:])
