"""A model of when a GPU would run each operation. The order is exact; every time is an estimate."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from fakecuda._profiler.timeline.operations import Kind, Operation
from fakecuda._profiler.timeline.ordering import Cause

LATENCY_SECONDS = 5e-6  # of any operation
PINNED_BYTES_PER_SECOND = 25e9  # PCIe 4.0 with 16 lanes
PAGEABLE_BYTES_PER_SECOND = 10e9
TRANSFERS = (Kind.TO_DEVICE, Kind.TO_HOST)


class Step(NamedTuple):
    name: str
    kind: str
    stream: str
    bytes: int
    pageable: bool
    called_at: str | None
    awaited_at: str | None
    estimated_start: float  # in seconds
    estimated_seconds: float
    waits_for: int | None  # the step that it starts after
    cause: str | None  # of that wait
    could_overlap: bool  # with that step, since they need other hardware and have no memory in common

    @property
    def estimated_end(self) -> float:
        return self.estimated_start + self.estimated_seconds


class Timeline(NamedTuple):
    process: int
    steps: list[Step]
    omitted: int  # operations after these


def schedule(operations: Sequence[Operation]) -> list[Step]:
    """Each operation starts as soon as CUDA's rules and the hardware allow. The host's own work takes no time."""
    steps: list[Step] = []
    last_user: dict[tuple[int, str], int] = {}
    last_awaited: dict[int, int] = {}  # by thread, the step that ends last of those that it has waited for

    def end_of(earlier: int) -> float:
        return steps[earlier].estimated_end

    for number, operation in enumerate(operations):
        waits, engine, thread = dict(operation.waits.on_device), _engine(operation), operation.waits.thread
        if awaited := ([last_awaited[thread]] if thread in last_awaited else []) + operation.waits.on_host:
            last_awaited[thread] = max(awaited, key=end_of)
            waits[last_awaited[thread]] = Cause.HOST
        if engine is not None and _fills_engine(operation):
            if engine in last_user:
                waits.setdefault(last_user[engine], Cause.ENGINE)
            last_user[engine] = number
        latest = max(waits, key=end_of, default=None)
        steps.append(
            Step(
                name=operation.name,
                kind=operation.kind.value,
                stream=operation.stream,
                bytes=operation.size,
                pageable=operation.is_pageable,
                called_at=operation.called_at,
                awaited_at=operation.awaited_at,
                estimated_start=0.0 if latest is None else steps[latest].estimated_end,
                estimated_seconds=LATENCY_SECONDS + _seconds(operation),
                waits_for=latest,
                cause=None if latest is None else waits[latest].value,
                could_overlap=latest is not None and _could_overlap(operation, operations[latest]),
            )
        )
    return steps


def _engine(operation: Operation) -> tuple[int, str] | None:
    if operation.kind in TRANSFERS:
        return operation.ordinal, operation.kind.value if operation.device.copy_engines > 1 else "copies"
    return None if operation.kind is Kind.OTHER else (operation.ordinal, "multiprocessors")


def _fills_engine(operation: Operation) -> bool:
    """Small grids run side by side."""
    return operation.launch is None or math.prod(operation.launch.grid) >= operation.device.multiprocessors


def _could_overlap(operation: Operation, earlier: Operation) -> bool:
    engines = {_engine(operation), _engine(earlier)}
    return len(engines) == 2 and None not in engines and not operation.shares_memory_with(earlier)


def _seconds(operation: Operation) -> float:
    if operation.launch is not None:
        return operation.launch.estimated_seconds
    if operation.kind in TRANSFERS:
        return operation.size / (PAGEABLE_BYTES_PER_SECOND if operation.is_pageable else PINNED_BYTES_PER_SECOND)
    return operation.size * (2 if operation.kind is Kind.ON_DEVICE else 1) / operation.device.bytes_per_second
