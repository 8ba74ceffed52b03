"""The streams behind the runtime API's special handles."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._abi import caller
from fakecuda._runtime import by_handle
from fakecuda._runtime.streams.host_functions import refuse_in_host_function
from fakecuda.cudart._types import types


def is_legacy_stream(handle: int) -> bool:
    return bool(handle == types.cudaStreamLegacy or not (handle or caller.has_own_default_stream))


def find_stream(handle: int) -> rt.Stream:
    """Also raises the sticky error of its context."""
    stream = _stream_behind(handle)
    stream.context.check()
    return stream


def _stream_behind(handle: int) -> rt.Stream:
    refuse_in_host_function()
    if is_legacy_stream(handle):
        return rt.implicit_context().default_stream
    if handle in (0, types.cudaStreamPerThread):
        return rt.implicit_context().per_thread_stream
    return by_handle(rt.Stream, handle)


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
