"""A kernel with probes, and how their raw counters become counters for the lines of its source."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from fakecuda import _executor
from fakecuda import _runtime as rt
from fakecuda._compile import SourceLocation
from fakecuda._profiler.analysis.listings import Locator, listing
from fakecuda._profiler.counters import COUNTER_NAMES, Line, Listing
from fakecuda._profiler.probes import CounterBuffer, Probes
from fakecuda._profiler.probes.counting import IRREGULAR, Field
from fakecuda._ptx.ir import Space

Rows = NDArray[np.uint64]
Range = tuple[int, int]


class Traffic(NamedTuple):
    """All of one line's accesses of one kind."""

    location: SourceLocation
    space: Space
    verb: str
    requests: int
    transactions: int  # sectors, or for shared memory wavefronts
    excess: int  # those of them that a better layout would save
    used_bytes: int
    width: int  # this and `stride` describe the worst request
    stride: int | None  # between neighbouring threads, if they keep one


class ProbedKernel:
    def __init__(self, kernel: rt.Kernel) -> None:
        module = kernel.module
        self.probes = Probes()
        self.program = _executor.load(module.ptx, kernel.name, module.addresses, probes=self.probes)
        self.source_map = module.source_map
        # Another decoding, which a checker may be making on another thread, fills the probes' lists anew.
        self.row_count, self.terms, self._accesses = self.probes.row_count, self.probes.terms, self.probes.accesses

    @cached_property
    def _locate(self) -> Locator:
        return Locator(self.source_map, (term.site for term in self.terms))

    @cached_property
    def _locations(self) -> list[SourceLocation]:
        return [self._locate(term.site) for term in self.terms]

    @cached_property
    def _distinct_locations(self) -> list[SourceLocation]:
        """File by file, starting with the kernel's own."""
        files = list(dict.fromkeys(location.file for location in self._locations))
        return sorted(set(self._locations), key=lambda location: (files.index(location.file), location.line))

    @cached_property
    def _kernel_lines(self) -> list[SourceLocation]:
        return [each._replace(text=self.source_map.kernel_text(each).strip()) for each in self._distinct_locations]

    @cached_property
    def _term_columns(self) -> NDArray[np.int64]:
        numbers = {location: number for number, location in enumerate(self._distinct_locations)}
        columns = [
            (numbers[location], COUNTER_NAMES.index(term.counter), term.row, term.field, term.weight)
            for location, term in zip(self._locations, self.terms, strict=True)
        ]
        return np.array(columns, np.int64).reshape(-1, 5).T

    def lines(self, rows: Rows) -> list[Line]:
        line, counter, row, field, weight = self._term_columns
        table = np.zeros((len(self._distinct_locations), len(COUNTER_NAMES)), np.int64)
        np.add.at(table, (line, counter), rows.view(np.int64)[row, field] * weight)
        return [
            Line(file=file, line=number, text=text, **dict(zip(COUNTER_NAMES, values, strict=True)))
            for (file, number, text), values in zip(self._kernel_lines, table.tolist(), strict=True)
            if any(values)
        ]

    def traffic(self, rows: Rows) -> Iterator[Traffic]:
        kinds: defaultdict[tuple[SourceLocation, Space, str], list[tuple[list[int], int]]] = defaultdict(list)
        for site, space, verb, width, row in self._accesses:
            if rows[row, Field.WARPS]:
                kinds[self._locate(site), space, verb].append((rows[row].tolist(), width))
        for kind, sites in kinds.items():
            worst, width = max((fields[Field.WORST], width) for fields, width in sites)
            stride = int.from_bytes(worst.to_bytes(8, "little")[:4], "little", signed=True)
            requests, _, transactions, excess, used, *_ = map(sum, zip(*(fields for fields, _ in sites), strict=True))
            yield Traffic(*kind, requests, transactions, excess, used, width, None if stride == IRREGULAR else stride)

    def ranges(self, rows: Rows) -> tuple[list[Range], list[Range]]:
        """Ranges of global addresses that hold all that was read, and all that was written."""
        reads: list[Range] = []
        writes: list[Range] = []
        starts, ends = (~rows[:, Field.NEGATED_START]).tolist(), rows[:, Field.END].tolist()
        for access in self._accesses:
            if access.space is Space.GLOBAL and ends[access.row]:
                (reads if access.verb == "load" else writes).append((starts[access.row], ends[access.row]))
        return _joined(reads), _joined(writes)

    @cached_property
    def listing(self) -> Listing:
        return listing(self.source_map, self._distinct_locations)


def _joined(ranges: Iterable[Range]) -> list[Range]:
    joined: list[Range] = []
    for start, end in sorted(ranges):
        if joined and start <= joined[-1][1]:
            start, earlier_end = joined.pop()
            end = max(end, earlier_end)
        joined.append((start, end))
    return joined


_probed: WeakKeyDictionary[rt.Kernel, ProbedKernel] = WeakKeyDictionary()


def probed(kernel: rt.Kernel) -> ProbedKernel:
    if kernel not in _probed:
        _probed[kernel] = ProbedKernel(kernel)
    return _probed[kernel]


def add_probes(launch: rt.KernelLaunch) -> None:
    """Every observer that counts calls this when the launch is submitted, and they share its counters."""
    if launch.probes is None:
        kernel = probed(launch.kernel)
        launch.program, launch.probes = kernel.program, kernel.probes
        launch.new_counters = CounterBuffer(kernel.row_count)


def counted_rows(launch: rt.Work) -> Rows | None:
    counters = launch.new_counters if isinstance(launch, rt.KernelLaunch) else None
    return counters.rows() if isinstance(counters, CounterBuffer) else None
