"""Events."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._runtime.state import handles
from fakecuda.libcuda._handles import find_event, find_stream, usable_context
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types

_EXTERNAL = 1  # for both recording and waiting


@api
def cuEventCreate(Flags: int) -> int:
    return handles.keep(rt.Event(usable_context(), Flags))


@api
def cuEventDestroy(hEvent: int) -> None:
    event = find_event(hEvent)
    handles.disown(event)
    event.context.check()
    event.destroy()


@api
def cuEventRecord(hEvent: int, hStream: int) -> None:
    cuEventRecordWithFlags(hEvent, hStream, 0)


@api
def cuEventRecordWithFlags(hEvent: int, hStream: int, flags: int) -> None:
    event = find_event(hEvent)
    check_flags(flags, _EXTERNAL)
    event.record(find_stream(hStream), is_external=bool(flags))


@api
def cuStreamWaitEvent(hStream: int, hEvent: int, Flags: int) -> None:
    check_flags(Flags, _EXTERNAL)
    event = find_event(hEvent)
    find_stream(hStream).wait_event(event, is_external=bool(Flags))


@api
def cuEventQuery(hEvent: int) -> Any:
    return None if find_event(hEvent).query() else types.CUresult.CUDA_ERROR_NOT_READY


@api
def cuEventSynchronize(hEvent: int) -> None:
    find_event(hEvent).synchronize()


@api
def cuEventElapsedTime(hStart: int, hEnd: int) -> float:
    start = find_event(hStart)
    return find_event(hEnd).milliseconds_since(start)
