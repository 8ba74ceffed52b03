"""The runtime's objects behind the driver API's handles."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._cuda_abi.streams import stream_behind
from fakecuda._runtime import Code, CudaError, by_handle
from fakecuda._runtime.code.libraries import LibraryKernel
from fakecuda._runtime.state import handles


def usable_context() -> rt.Context:
    """The current context, unless a kernel has failed in it."""
    context = rt.current_context()
    context.check()
    return context


def find_context(handle: int) -> rt.Context:
    return by_handle(rt.Context, handle).latest


def context_or_current(handle: int) -> rt.Context:
    return find_context(handle) if handle else rt.current_context()


def find_stream(handle: int) -> rt.Stream:
    """Also raises the sticky error of its context."""
    return stream_behind(handle, rt.current_context)


def stream_for_work(handle: int) -> rt.Stream:
    """The stream is refused before the call's other arguments are looked at."""
    stream = find_stream(handle)
    stream.refuse_implicit_wait()
    return stream


def find_event(handle: int) -> rt.Event:
    return by_handle(rt.Event, handle)


def find_module(handle: int) -> rt.Module:
    module = by_handle(rt.Module, handle)
    _check_alive(module)
    return module


def loaded_function(handle: int) -> rt.Kernel:
    """For a call that takes a CUfunction, and no CUkernel in its place."""
    if (kernel := handles.get(rt.Kernel, handle)) is None and handles.get(LibraryKernel, handle):
        raise CudaError(Code.INVALID_HANDLE, "this call takes no CUkernel: cuKernelGetFunction gives its CUfunction")
    kernel = kernel or by_handle(rt.Kernel, handle)
    _check_alive(kernel.module)
    kernel.module.context.check()
    return kernel


def find_function(handle: int, context: rt.Context | None = None) -> rt.Kernel:
    """A library's kernel also serves, as it is in `context` or else in the current one."""
    if (kernel := handles.get(LibraryKernel, handle)) is not None:
        return kernel.symbol.kernel(context or usable_context())
    return loaded_function(handle)


def symbol_name(name: bytes) -> str:
    if not name:
        raise rt.invalid_value("the name is empty")
    return name.decode(errors="replace")


def _check_alive(module: rt.Module) -> None:
    if module.context.destroyed:
        raise CudaError(Code.INVALID_HANDLE, "the module's context has been destroyed")
