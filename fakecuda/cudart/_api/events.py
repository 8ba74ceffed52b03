"""Events."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._runtime.state import handles
from fakecuda._runtime.streams.host_functions import refuse_in_host_function
from fakecuda.cudart import _contexts
from fakecuda.cudart._errors import Status
from fakecuda.cudart._handles import find_event, find_stream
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
    found.record(find_stream(stream), is_external=bool(flags))


@api
def cudaStreamWaitEvent(stream: int, event: int, flags: int) -> None:
    check_flags(flags, types.cudaEventWaitExternal)
    found = find_event(event)
    find_stream(stream).wait_event(found, is_external=bool(flags))


@api
def cudaEventQuery(event: int) -> Any:
    return None if find_event(event).query() else Status.cudaErrorNotReady


@api
def cudaEventSynchronize(event: int) -> None:
    find_event(event).synchronize()


@api
def cudaEventElapsedTime(start: int, end: int) -> float:
    first = find_event(start)
    return find_event(end).milliseconds_since(first)
