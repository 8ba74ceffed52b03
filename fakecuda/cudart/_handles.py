"""The streams behind the runtime API's special handles."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._cuda_abi.streams import stream_behind
from fakecuda._runtime import by_handle


def find_stream(handle: int) -> rt.Stream:
    """Also raises the sticky error of its context."""
    return stream_behind(handle, rt.implicit_context)


def find_event(handle: int) -> rt.Event:
    return by_handle(rt.Event, handle)


def stream_for_work(handle: int) -> rt.Stream:
    """The stream is refused before the call's other arguments are looked at."""
    stream = find_stream(handle)
    stream.refuse_implicit_wait()
    return stream


def uncaptured_stream(handle: int) -> rt.Stream:
    """For a call that waits for the stream, or that no node can stand for."""
    stream = find_stream(handle)
    stream.refuse_capture()
    return stream
