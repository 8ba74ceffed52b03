"""What a profile says about a launch. docs/profiler.md defines each counter."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

SECTOR_BYTES = 32
WARP = 32


@dataclass(frozen=True, kw_only=True, repr=False)
class Counters:
    """Each is an attribute, and an item under its name."""

    global_load_requests: int = 0
    global_load_sectors: int = 0
    global_load_bytes: int = 0
    global_store_requests: int = 0
    global_store_sectors: int = 0
    global_store_bytes: int = 0
    global_atomic_requests: int = 0
    global_atomic_sectors: int = 0
    global_atomic_bytes: int = 0
    bulk_bytes: int = 0
    shared_load_requests: int = 0
    shared_load_bank_conflicts: int = 0
    shared_store_requests: int = 0
    shared_store_bank_conflicts: int = 0
    shared_atomic_requests: int = 0
    shared_atomic_bank_conflicts: int = 0
    shared_wavefronts: int = 0
    local_load_requests: int = 0
    local_load_sectors: int = 0
    local_store_requests: int = 0
    local_store_sectors: int = 0
    branches: int = 0
    divergent_branches: int = 0
    instructions: int = 0
    thread_instructions: int = 0
    flops: int = 0
    double_flops: int = 0
    half_flops: int = 0
    tensor_flops: int = 0
    atomics: int = 0
    barriers: int = 0

    @property
    def global_requests(self) -> int:
        return self.global_load_requests + self.global_store_requests + self.global_atomic_requests

    @property
    def global_sectors(self) -> int:
        return self.global_load_sectors + self.global_store_sectors + self.global_atomic_sectors

    @property
    def shared_requests(self) -> int:
        return self.shared_load_requests + self.shared_store_requests + self.shared_atomic_requests

    @property
    def shared_bank_conflicts(self) -> int:
        return self.shared_load_bank_conflicts + self.shared_store_bank_conflicts + self.shared_atomic_bank_conflicts

    @property
    def global_efficiency(self) -> float | None:
        used = self.global_load_bytes + self.global_store_bytes + self.global_atomic_bytes
        return _ratio(used, SECTOR_BYTES * self.global_sectors)

    @property
    def mean_active_lanes(self) -> float | None:
        return _ratio(self.thread_instructions, self.instructions)

    @property
    def arithmetic_intensity(self) -> float | None:
        return _ratio(self.flops, SECTOR_BYTES * self.global_sectors + self.bulk_bytes)

    def __getitem__(self, name: str) -> Any:
        if not hasattr(self, name):
            raise KeyError(f"there is no counter {name!r}; there are {', '.join(COUNTER_NAMES + DERIVED_NAMES)}")
        return getattr(self, name)

    def __repr__(self) -> str:
        """Short enough to read in a failed assertion."""
        names = [each.name for each in fields(self) if each.repr and self[each.name]]
        names.sort(key=COUNTER_NAMES.__contains__)
        return f"{type(self).__name__}({', '.join(f'{name}={self[name]!r}' for name in names)})"


COUNTER_NAMES = tuple(each.name for each in fields(Counters))
DERIVED_NAMES = tuple(name for name, member in vars(Counters).items() if isinstance(member, property))


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def sums(parts: Iterable[Counters]) -> dict[str, int]:
    values = [vars(part) for part in parts]
    return {name: sum(value[name] for value in values) for name in COUNTER_NAMES}


@dataclass(frozen=True, kw_only=True, repr=False)
class Line(Counters):
    file: str
    line: int
    text: str


class Advice(NamedTuple):
    message: str
    file: str | None = None  # and None for the launch as a whole
    line: int | None = None
    seconds: float = 0.0  # what following it might save, by the model

    def __str__(self) -> str:
        return self.message


class Occupancy(NamedTuple):
    share: float  # of the warps that a multiprocessor can hold
    blocks: int  # on each multiprocessor
    limited_by: str  # one of the keys of `limits`
    limits: dict[str, int]  # the blocks that each resource would allow
    registers: int  # of a thread
    registers_are_estimated: bool
    shared_bytes: int  # of a block


@dataclass(frozen=True, kw_only=True, repr=False)
class Launch(Counters):
    kernel: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    symbol: str = field(repr=False)  # the kernel's name in the PTX
    device: str = field(repr=False)
    completed: bool = field(repr=False)
    occupancy: Occupancy = field(repr=False)
    lines: Sequence[Line] = field(repr=False)
    advice: Sequence[Advice] = field(repr=False)
    listing: Listing = field(repr=False)
    footprint_bytes: int | None = field(default=None, repr=False)  # of global memory; the first files lack it
    estimated_seconds: float = field(default=0.0, repr=False)


class SourceLine(NamedTuple):
    file: str
    line: int
    text: str


Listing = tuple[SourceLine, ...]  # a kernel's source, with the lines that have no code
