"""Which context a call gets: each device's primary context, and each thread's stack."""

from __future__ import annotations

from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.context.devices import Device, check_initialized
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.state import scheduler, this_thread


def active_primary_context(device: Device) -> Context | None:
    context = device.primary_context
    return None if context is None or context.destroyed else context


def retain_primary_context(device: Device) -> Context:
    """The device's one shared context, with a reference for the caller to release."""
    with scheduler.lock:
        context = active_primary_context(device) or Context(device, is_primary=True)
        context.references += 1
        return context


def context_stack() -> list[Context]:
    """The calling thread's contexts, to push on and pop from. The last is current, and none on top is destroyed."""
    stack = this_thread.stack
    while stack and stack[-1].destroyed:
        stack.pop()
    return stack


def current_context() -> Context:
    stack = this_thread.stack
    if stack and not stack[-1].destroyed:
        return stack[-1]
    if not context_stack():
        check_initialized()
        raise CudaError(Code.INVALID_CONTEXT, "no context is current in this thread: push one, or make one")
    return stack[-1]
