"""Events."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.graphs import operations
from fakecuda._runtime.state import handles, this_thread
from fakecuda._runtime.streams import capture
from fakecuda._runtime.streams.host_functions import refuse_in_host_function
from fakecuda.cudart import _contexts
from fakecuda.cudart._errors import Status, check_flags
from fakecuda.cudart._handles import find_event, find_stream, stream_for_work
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types


@api
def cudaEventCreate() -> int:
    return cudaEventCreateWithFlags(0)


@api
def cudaEventCreateWithFlags(flags: int) -> int:
    return handles.keep(rt.Event(_contexts.usable_context(), flags))


@api
def cudaEventDestroy(event: int) -> None:
    refuse_in_host_function()
    found = find_event(event)
    handles.disown(found)
    found.context.check()
    found.destroy()


@api
def cudaEventRecord(event: int, stream: int) -> None:
    cudaEventRecordWithFlags(event, stream, 0)


@api
def cudaEventRecordWithFlags(event: int, stream: int, flags: int) -> None:
    found = find_event(event)
    check_flags(flags, types.cudaEventRecordExternal)
    target = stream_for_work(stream)
    active = capture.captures.get(target)
    if active is not None and not flags:
        active.record(found, target)
        return
    if active is not None:
        active.add(target, operations.RecordOperation(found))
    elif flags:
        raise _only_during_capture()
    else:
        found.record(target)
    capture.captured_events.pop(found, None)


@api
def cudaStreamWaitEvent(stream: int, event: int, flags: int) -> None:
    check_flags(flags, types.cudaEventWaitExternal)
    found, target = find_event(event), find_stream(stream)
    active = capture.captures.get(target)
    source, dependencies = capture.captured_events.get(found, (None, {}))
    if flags:
        if active is None:
            raise _only_during_capture()
        active.add(target, operations.WaitOperation(found))
    elif source is not None and source.frontiers:
        source.wait(target, dependencies)
    elif active is None:
        capture.refuse_captured_event(found)
        stream_for_work(stream).wait_event(found)
    elif source is not None:
        raise active.spoil(Code.INVALID_VALUE, "the event was last recorded in a capture that has ended")
    elif found.marker is not None:
        raise active.spoil(Code.STREAM_CAPTURE_ISOLATION, "the event was recorded outside the capture")


def _only_during_capture() -> CudaError:
    return CudaError(Code.ILLEGAL_STATE, "the external flag is for a stream that is being captured")


def _event_to_wait_for(handle: int) -> rt.Event:
    event = find_event(handle)
    capture.refuse_captured_event(event)
    capture.refuse_unsafe_call()
    return event


@api
def cudaEventQuery(event: int) -> Any:
    return None if _event_to_wait_for(event).query() else Status.cudaErrorNotReady


@api
def cudaEventSynchronize(event: int) -> None:
    found = _event_to_wait_for(event)
    if not (this_thread.is_in_host_function and found.query()):  # a host function cannot wait
        found.synchronize()


@api
def cudaEventElapsedTime(start: int, end: int) -> float:
    for handle in (start, end):
        capture.refuse_captured_event(find_event(handle), spoils=False)
    return _event_to_wait_for(end).milliseconds_since(_event_to_wait_for(start))
