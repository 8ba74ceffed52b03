"""The contexts that a program owns by their handles, and its references to primary contexts."""

from __future__ import annotations

from fakecuda._runtime.context.contexts import Context, check_context_flags
from fakecuda._runtime.context.current import active_primary_context, push_context, set_current_context
from fakecuda._runtime.context.devices import Device
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.revision import revise
from fakecuda._runtime.state import handles, scheduler, this_thread


def create_context(device: Device, flags: int) -> Context:
    """It becomes current."""
    context = Context(device, flags)
    handles.keep(context)
    push_context(context)
    return context


def destroy_context(context: Context) -> None:
    """It is popped if it is current. Other threads keep it, and their calls fail."""
    if context.is_primary:
        raise CudaError(Code.INVALID_CONTEXT, "a primary context is released or reset, and not destroyed")
    context.destroy()
    if this_thread.stack[-1:] == [context]:
        set_current_context(None)


def detach_context(context: Context) -> None:
    if [top.latest for top in this_thread.stack[-1:]] != [context]:
        raise CudaError(Code.INVALID_CONTEXT, "only the current context can be detached")
    if context.references > 1:
        context.release()
    else:
        destroy_context(context)


def release_primary_context(device: Device) -> None:
    with scheduler.lock:
        context = device.primary_context
        if context is None or not context.references:
            raise CudaError(Code.INVALID_CONTEXT, f"the primary context of device {device.ordinal} is not retained")
        device.is_retained_implicitly &= context.references > 1
    context.release()


def set_primary_flags(device: Device, flags: int) -> None:
    check_context_flags(flags)
    if (context := active_primary_context(device)) is not None:
        context.flags = flags
    else:
        device.primary_flags = flags
    revise()
