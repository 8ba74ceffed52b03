"""Streams and events."""

from __future__ import annotations

from fakecuda import _runtime
from fakecuda.driver._context_stack import owning_context
from fakecuda.driver._conversions import Uncopyable, instance, unsigned
from fakecuda.driver._errors import reported_as, translate


class Stream(Uncopyable):
    """`flags=1` makes one that does not synchronise with the default stream."""

    def __init__(self, flags: int = 0) -> None:
        with reported_as("cuStreamCreate"):
            self._runtime = _runtime.Stream(owning_context(), unsigned(flags, 32))

    def __del__(self) -> None:
        if hasattr(self, "_runtime"):
            self._runtime.destroy()

    @property
    def handle(self) -> int:
        return self._runtime.handle

    def synchronize(self) -> None:
        try:
            self._runtime.synchronize()
        except _runtime.CudaError as error:
            raise translate("cuStreamSynchronize", error) from None

    def is_done(self) -> bool:
        with reported_as("cuStreamQuery"):
            return self._runtime.query()

    def wait_for_event(self, event: Event, /) -> None:
        with reported_as("cuStreamWaitEvent"):
            self._runtime.wait_event(instance(event, Event)._runtime)


def runtime_stream(stream: Stream | None) -> _runtime.Stream:
    """None stands for the current context's default stream."""
    if stream is None:
        return _runtime.current_context().default_stream
    return instance(stream, Stream, TypeError)._runtime


class Event(Uncopyable):
    """Times are in milliseconds, and are the CPU's."""

    def __init__(self, flags: int = 0) -> None:
        with reported_as("cuEventCreate"):
            self._runtime = _runtime.Event(owning_context(), unsigned(flags, 32))

    def record(self, stream: Stream | None = None) -> Event:
        with reported_as("cuEventRecord"):
            self._runtime.record(runtime_stream(stream))
        return self

    def synchronize(self) -> Event:
        with reported_as("cuEventSynchronize"):
            self._runtime.synchronize()
        return self

    def query(self) -> bool:
        with reported_as("cuEventQuery"):
            return self._runtime.query()

    def time_since(self, event: Event, /) -> float:
        with reported_as("cuEventElapsedTime"):
            return self._runtime.milliseconds_since(instance(event, Event)._runtime)

    def time_till(self, event: Event, /) -> float:
        return instance(event, Event).time_since(self)

    def ipc_handle(self) -> bytearray:
        from fakecuda._runtime.ipc import events

        with reported_as("cuIpcGetEventHandle"):
            return bytearray(events.export_event(self._runtime))

    @staticmethod
    def from_ipc_handle(handle: bytearray) -> Event:
        from fakecuda._runtime.ipc import events

        data, event = handle_bytes(handle, "event_from_ipc_handle"), Event.__new__(Event)
        with reported_as("cuIpcOpenEventHandle"):
            event._runtime = events.open_event(owning_context(), data)
        return event


def handle_bytes(handle: bytearray, routine: str) -> bytes:
    """PyCUDA takes an IPC handle only as the type that it gives."""
    from fakecuda._runtime.ipc.files import HANDLE_BYTES

    if not isinstance(handle, bytearray) or len(handle) != HANDLE_BYTES:
        raise translate(routine, _runtime.invalid_value(f"an IPC handle is a bytearray of {HANDLE_BYTES} bytes"))
    return bytes(handle)
