"""What nvcc accepts is accepted, and what it refuses is refused. verdicts/record.py has recorded its answers."""

import runpy
from pathlib import Path

import pytest

from fakecuda import _compile
from fakecuda._compile import build
from fakecuda._compile.compilers import real_nvcc

FOLDER = Path(__file__).with_name("verdicts")
parse = runpy.run_path(str(FOLDER / "record.py"))["parse"]
DIFFERENCES = {
    line: group.splitlines()[0].removeprefix("# ")
    for group in (FOLDER / "differences.txt").read_text("utf-8").split("\n\n")
    for line in group.splitlines()[1:]
}


def cases(is_wanted=lambda line: True, differences=DIFFERENCES):
    return [
        pytest.param(
            line,
            id=f"{name}:{number}",
            marks=[pytest.mark.xfail(strict=True, reason=differences[line])] if line in differences else [],
        )
        for name in ("options.txt", "sources.txt")
        for number, line in enumerate((FOLDER / name).read_text("utf-8").splitlines(), 1)
        if is_wanted(line)
    ]


@pytest.fixture(autouse=True)
def without_searching_for_the_line(monkeypatch):
    monkeypatch.setattr(build, "_where_written", lambda job, log: "")


def check(line):
    verdict, _, case = line.partition(" ")
    arguments, source = parse(case)
    try:
        _compile.compile_source(source, arguments, cache_dir=False)
    except _compile.CompileFailure as failure:
        assert verdict == "refuses", failure.log
    else:
        assert verdict == "accepts"


@pytest.mark.parametrize("line", cases())
def test_nvrtc_alone(line):
    check(line)


@pytest.mark.skipif(not real_nvcc.is_available(), reason="needs g++ and the nvcc extra")
@pytest.mark.parametrize("line", cases(lambda line: "nvcc extra" in DIFFERENCES.get(line, ""), {}))
def test_with_real_nvcc(line):
    check(line)
