"""A library's handle or plan: it belongs to a device, and names the stream that its calls go to."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._cuda_abi.streams import stream_behind
from fakecuda._runtime.handles import Handled
from fakecuda._start import start_runtime


def current_context() -> rt.Context:
    """The libraries are clients of the runtime API, so they start CUDA as it does."""
    if not rt.state.initialized:
        start_runtime()
    return rt.implicit_context()


def find_stream(handle: int) -> rt.Stream:
    return stream_behind(handle, current_context)


class LibraryHandle(Handled):
    """A subclass sets `noun`. `rt.by_handle` finds it until it is destroyed."""

    stream_handle = 0  # as the program gave it, since which stream 0 is depends on the current context
    has_device_scalars = False  # its pointer mode

    def __init__(self, number: int | None = None) -> None:
        context = current_context()
        context.check()
        self.context, self.device = context, context.device
        rt.handles.add(self, number)
        rt.handles.keep(self)

    def stream(self) -> rt.Stream:
        stream = find_stream(self.stream_handle)
        if stream.context.device is not self.device:
            raise rt.CudaError(rt.Code.INVALID_DEVICE, f"{self.noun} serves only the device that it was created on")
        return stream

    def destroy(self) -> None:
        rt.handles.remove(self)
