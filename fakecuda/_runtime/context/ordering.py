"""Events that stand for all of a context's work, and waits that hold for all of it."""

from __future__ import annotations

from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.streams.events import Event
from fakecuda._runtime.streams.streams import STREAM_NON_BLOCKING, Stream


def record_context(context: Context, event: Event) -> None:
    context.refuse_capture()
    joining = Stream(context, STREAM_NON_BLOCKING)
    try:
        for stream in {*context.streams.values(), *(work.stream for work in context.tails())} - {joining}:
            joining.wait_stream(stream)
        event.record(joining)
    finally:
        joining.destroy()


def wait_in_context(context: Context, event: Event) -> None:
    context.refuse_capture()
    event.refuse_capture()
    if context.gate is None:
        context.gate = Stream(context, STREAM_NON_BLOCKING)
    for stream in list(context.streams.values()):
        stream.follow(event)
