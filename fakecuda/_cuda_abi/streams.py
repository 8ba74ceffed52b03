"""The streams behind the special handles."""

from __future__ import annotations

from collections.abc import Callable

from fakecuda import _runtime as rt
from fakecuda._abi import caller
from fakecuda._runtime.streams.host_functions import refuse_in_host_function

_LEGACY, _PER_THREAD = 1, 2


def is_legacy_stream(handle: int) -> bool:
    return handle == _LEGACY or not (handle or caller.has_own_default_stream)


def stream_behind(handle: int, context: Callable[[], rt.Context]) -> rt.Stream:
    """Also raises the sticky error of its context. `context` gives the owner of the default streams."""
    refuse_in_host_function()
    if handle > _PER_THREAD:
        stream = rt.by_handle(rt.Stream, handle)
    else:
        stream = context().default_stream if is_legacy_stream(handle) else context().per_thread_stream
    stream.context.check()
    return stream
