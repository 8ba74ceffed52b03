"""The objects behind the handles that a program holds. A stale handle is an error, never a crash."""

from __future__ import annotations

import threading
from collections.abc import Iterator, MutableMapping
from typing import Generic, Protocol, TypeVar

from fakecuda import _runtime as rt
from fakecuda._runtime.errors import Code, CudaError
from fakecuda.cudart import _contexts, _host_calls
from fakecuda.cudart._abi import types


class _HasHandle(Protocol):
    handle: int


_Object = TypeVar("_Object", bound=_HasHandle)


class HandleTable(Generic[_Object]):
    def __init__(self, what: str, objects: MutableMapping[int, _Object] | None = None) -> None:
        self._what = what
        self._objects = {} if objects is None else objects

    def add(self, item: _Object) -> int:
        self._objects[item.handle] = item
        return item.handle

    def get(self, handle: int) -> _Object | None:
        return self._objects.get(handle)

    def __getitem__(self, handle: int) -> _Object:
        if (item := self.get(handle)) is None:
            raise CudaError(Code.INVALID_VALUE, _stale(handle, self._what))
        return item

    def __iter__(self) -> Iterator[_Object]:
        return iter(list(self._objects.values()))

    def remove(self, handle: int) -> _Object:
        item = self[handle]
        del self._objects[handle]
        return item


def _stale(handle: int, what: str) -> str:
    return f"{handle:#x} is not {what}: it was destroyed, or never created"


class _Caller(threading.local):
    has_own_default_stream = False  # its code was built with `--default-stream per-thread`


caller = _Caller()


def is_legacy_stream(handle: int) -> bool:
    return bool(handle == types.cudaStreamLegacy or not (handle or caller.has_own_default_stream))


def find_stream(handle: int) -> rt.Stream:
    """Also raises the sticky error of its context."""
    stream = _stream_behind(handle)
    stream.context.check()
    return stream


def _stream_behind(handle: int) -> rt.Stream:
    _host_calls.refuse_in_host_function()
    if is_legacy_stream(handle):
        return _contexts.current_context().default_stream
    if handle in (0, types.cudaStreamPerThread):
        return _contexts.current_context().per_thread_stream
    stream = rt.find_handle(handle)
    if not isinstance(stream, rt.Stream):
        raise CudaError(Code.INVALID_HANDLE, _stale(handle, "a stream"))
    return stream


def find_event(handle: int) -> rt.Event:
    event = rt.find_handle(handle)
    if not isinstance(event, rt.Event):
        raise CudaError(Code.INVALID_HANDLE, _stale(handle, "an event"))
    return event
