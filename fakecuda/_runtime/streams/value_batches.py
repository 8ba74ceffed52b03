"""Giving a stream a batch of waits and writes. Under capture the batch is one node."""

from __future__ import annotations

from collections.abc import Sequence

from fakecuda._runtime.graphs.operations import BatchOperation
from fakecuda._runtime.memory.transfers import refuse_freed
from fakecuda._runtime.streams.streams import Stream
from fakecuda._runtime.streams.values import Step


def submit_batch(stream: Stream, steps: Sequence[Step]) -> None:
    """Submits nothing if any step is bad."""
    stream.refuse_implicit_wait()
    batch = BatchOperation(stream.context, steps)
    refuse_freed(stream, *batch.memory)
    if stream.capture is None:
        batch.submit(stream)
    else:
        stream.capture.add(stream, batch)
