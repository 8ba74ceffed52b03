"""Stream work, described for the timeline."""

from __future__ import annotations

import enum
from collections.abc import Iterable
from dataclasses import dataclass, field

from fakecuda import _runtime as rt
from fakecuda._compile import caller_location
from fakecuda._compile.images.symbols import readable_name
from fakecuda._profiler.analysis.devices import Device
from fakecuda._profiler.analysis.kernels import Range
from fakecuda._profiler.counters import Launch
from fakecuda._profiler.timeline.ordering import Waits


class Kind(str, enum.Enum):
    KERNEL = "kernel"
    TO_DEVICE = "copy to device"
    TO_HOST = "copy to host"
    ON_DEVICE = "copy on device"
    MEMSET = "memset"
    OTHER = "other"


@dataclass
class Operation:
    kind: Kind
    name: str
    stream: str
    device: Device
    ordinal: int  # of the device
    called_at: str | None
    waits: Waits
    size: int = 0  # in bytes
    is_pageable: bool = False
    reads: list[Range] = field(default_factory=list)
    writes: list[Range] = field(default_factory=list)
    launch: Launch | None = None  # once it has run
    awaited_at: str | None = None  # where the host waited for it

    def shares_memory_with(self, other: Operation) -> bool:
        return _overlap(self.writes, other.reads + other.writes) or _overlap(self.reads, other.writes)


def describe(work: rt.Work, stream: str, waits: Waits) -> Operation:
    kind, device = _kind(work), work.stream.context.device
    name = readable_name(work.name) if kind in (Kind.KERNEL, Kind.OTHER) else kind.value
    operation = Operation(kind, name, stream, Device.of(device.profile), device.ordinal, calling_line(), waits)
    operation.reads, operation.writes = _ranges(work.reads), _ranges(work.writes)
    operation.size = sum(span.size for span in work.writes)
    if isinstance(work, rt.Copy):
        operation.is_pageable = work.source_allocation is None or work.destination_allocation is None
    return operation


def calling_line() -> str | None:
    location = caller_location()
    return str(location) if location else None


def _kind(work: rt.Work) -> Kind:
    if isinstance(work, rt.Copy):
        ends = _is_on_device(work.source_allocation), _is_on_device(work.destination_allocation)
        kinds = {(False, True): Kind.TO_DEVICE, (True, False): Kind.TO_HOST, (True, True): Kind.ON_DEVICE}
        return kinds.get(ends, Kind.OTHER)
    if isinstance(work, rt.KernelLaunch):
        return Kind.KERNEL
    return Kind.MEMSET if isinstance(work, rt.Fill) else Kind.OTHER


def _is_on_device(allocation: rt.Allocation | None) -> bool:
    return allocation is not None and allocation.kind not in (rt.Kind.PINNED, rt.Kind.REGISTERED)


def _ranges(spans: Iterable[rt.Span]) -> list[Range]:
    return [(span.address, span.address + span.extent) for span in spans]


def _overlap(some: list[Range], others: list[Range]) -> bool:
    return any(start < other_end and other_start < end for start, end in some for other_start, other_end in others)
