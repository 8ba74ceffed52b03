"""How many threads reached each line of kernel source."""

from __future__ import annotations

import contextlib
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator

from fakecuda import _ptx
from fakecuda import _runtime as rt
from fakecuda._compile import SourceMap
from fakecuda._profiler.analysis.kernels import add_probes, counted_rows, probed
from fakecuda._profiler.analysis.listings import has_line
from fakecuda._profiler.probes.counting import Field
from fakecuda._ptx.parsing.body import parse_body
from fakecuda._ptx.syntax import Function, SourceLine, Statement


class LineCounts(rt.Observer):
    """A line counts the threads of its busiest instruction. The calls that led to inlined code count it too."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts: defaultdict[str, Counter[int]] = defaultdict(Counter)

    @property
    def counts(self) -> dict[str, dict[int, int]]:
        """By file and line, with zeros for the code of every loaded module that never ran."""
        with self._lock:
            return {file: dict(sorted(lines.items())) for file, lines in self._counts.items()}

    def loaded(self, module: rt.Module) -> None:
        self._add(module.source_map, ((site, 0) for site in _sites(module.ptx)))

    def submitted(self, work: rt.Work) -> None:
        if isinstance(work, rt.KernelLaunch):
            add_probes(work)

    def finished(self, work: rt.Work, error: rt.CudaError | None) -> None:
        if isinstance(work, rt.KernelLaunch) and (rows := counted_rows(work)) is not None:
            kernel, threads = probed(work.kernel), rows[:, Field.THREADS].tolist()
            reached = ((term.site, threads[term.row]) for term in kernel.terms if term.counter == "instructions")
            self._add(kernel.source_map, reached)

    def _add(self, source_map: SourceMap, reached: Iterator[tuple[_ptx.Site, int]]) -> None:
        busiest: dict[tuple[SourceLine, ...], tuple[int, _ptx.Site]] = {}
        for site, threads in reached:
            if has_line(site) and threads > busiest.get(site.frames, (-1,))[0]:
                busiest[site.frames] = threads, site
        lines: dict[tuple[str, int], int] = {}
        for threads, site in busiest.values():
            for file, line, _ in source_map.trace(site):
                lines[file, line] = max(threads, lines.get((file, line), 0))
        with self._lock:
            for (file, line), threads in lines.items():
                self._counts[file][line] += threads


def _sites(module: _ptx.Module) -> Iterator[_ptx.Site]:
    for unit in module.units:
        for function in unit.symbols.values():
            if isinstance(function, Function) and function.body is not None:
                with contextlib.suppress(_ptx.PtxError):  # it is reported if a kernel that needs it is used
                    yield from (item.site for item in parse_body(function).items if isinstance(item, Statement))
