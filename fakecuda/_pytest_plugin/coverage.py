"""Line coverage of kernel source, gathered from every xdist worker."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

import pytest

from fakecuda import _profiler, _runtime
from fakecuda._compile.locations.library_files import is_installed, is_library_file
from fakecuda._pytest_plugin.unloaded_kernels import device_functions, source_files
from fakecuda._runtime import shared_files

_Counts = Mapping[str, Mapping[int, int]]  # by file and line, how often it ran
_WORKER_KEY = "fakecuda_coverage"


class KernelCoverage:
    def __init__(self, lcov_path: str, sources: list[Path]) -> None:
        self._sources = sources
        self._lcov_path = Path(lcov_path)
        self._counts: defaultdict[str, Counter[int]] = defaultdict(Counter)
        self._problem: str | None = None
        self._observer = _profiler.LineCounts()
        _runtime.observers.append(self._observer)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._add(getattr(node, "workeroutput", {}).get(_WORKER_KEY, {}))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self._add(self._observer.counts)
        if hasattr(session.config, "workeroutput"):
            session.config.workeroutput[_WORKER_KEY] = {file: dict(lines) for file, lines in self._counts.items()}
            return
        try:
            self._add_unloaded()
            shared_files.replace(self._lcov_path, os.fsencode(lcov(self._shown(session.config))))
        except OSError as error:
            self._problem = f"cannot write {self._lcov_path}: {error}"
            session.exitstatus = session.exitstatus or pytest.ExitCode.INTERNAL_ERROR

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter, config: pytest.Config) -> None:
        terminalreporter.section("kernel coverage")
        for line in table(self._shown(config)):
            terminalreporter.line(line)
        terminalreporter.line(self._problem or f"LCOV written to {self._lcov_path}", red=bool(self._problem))

    def _add_unloaded(self) -> None:
        names = {os.path.realpath(file): file for file in self._counts}
        for path in source_files(self._sources):
            file = names.get(os.path.realpath(path), os.path.abspath(path))
            compiled = set(self._counts.get(file, ()))
            for function in device_functions(path):
                if function.statements and compiled.isdisjoint(function.span):
                    self._counts[file].update(dict.fromkeys(function.statements, 0))

    def _shown(self, config: pytest.Config) -> _Counts:
        return {_shown_path(file, config.rootpath): lines for file, lines in sorted(self._counts.items())}

    def _add(self, counts: _Counts) -> None:
        for file, lines in counts.items():
            # Generated source has no file to annotate, and installed libraries are not the project's to test.
            if os.path.isabs(file) and os.path.isfile(file) and not (is_installed(file) or is_library_file(file)):
                self._counts[file].update(lines)


def table(counts: _Counts) -> list[str]:
    if not counts:
        return ["no kernel of this project was compiled"]
    rows = [
        (file, len(lines), sum(not count for count in lines.values()), _missed(lines)) for file, lines in counts.items()
    ]
    rows.append(("TOTAL", sum(row[1] for row in rows), sum(row[2] for row in rows), ""))
    width = max(len(row[0]) for row in rows)
    return [
        f"{'Name':{width}}  Lines   Miss  Cover  Missing",
        *(
            f"{file:{width}}  {total:5}  {missed:5}  {100 * (total - missed) // total:4}%  {ranges}".rstrip()
            for file, total, missed, ranges in rows
        ),
    ]


def lcov(counts: _Counts) -> str:
    return "".join(
        f"SF:{file}\n"
        + "".join(f"DA:{line},{count}\n" for line, count in sorted(lines.items()))
        + f"LF:{len(lines)}\nLH:{sum(map(bool, lines.values()))}\nend_of_record\n"
        for file, lines in counts.items()
    )


def _missed(lines: Mapping[int, int]) -> str:
    runs = [list(run) for ran, run in groupby(sorted(lines), key=lambda line: lines[line] > 0) if not ran]
    return ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def _shown_path(file: str, root: Path) -> str:
    return str(Path(file).relative_to(root)) if Path(file).is_relative_to(root) else file
