"""The handles of events that processes share. Any of those processes may record the event, or wait for it."""

from __future__ import annotations

import functools

from fakecuda._runtime import process
from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.ipc.files import SharedFile, read_foreign_handle
from fakecuda._runtime.ipc.records import Records
from fakecuda._runtime.state import scheduler
from fakecuda._runtime.streams.events import EVENT_DISABLE_TIMING, EVENT_INTERPROCESS, Event
from fakecuda._runtime.streams.host_functions import refuse_in_host_function

_KIND = b"an event"


def export_event(event: Event) -> bytes:
    refuse_in_host_function()
    event.context.check()
    if not event.flags & EVENT_INTERPROCESS:
        raise CudaError(Code.INVALID_HANDLE, "the event was created without the interprocess flag")
    _finish_work_at_exit()
    with scheduler.lock:
        if event.records is None:
            event.records = Records(SharedFile.create(), is_imported=False)
            event.share_record()
    if event.records.is_imported:
        raise CudaError(Code.INVALID_HANDLE, "only the process that created an event can make its handle")
    return event.records.file.handle(_KIND)


def open_event(context: Context, data: bytes) -> Event:
    refuse_in_host_function()
    context.check()
    file = SharedFile.open(read_foreign_handle(data, _KIND, Code.MAP_FAILED))
    _finish_work_at_exit()
    event = Event(context, EVENT_INTERPROCESS | EVENT_DISABLE_TIMING)
    event.records = Records(file, is_imported=True)
    return event


@functools.cache
def _finish_work_at_exit() -> None:
    """A forked worker would end without running the work before its records."""
    process.at_exit(lambda: None)
