"""Each program in programs/ prints what it printed on a GPU, which is in the .txt beside it.

A program's first comment may have these lines:

    // nvcc: -rdc=true                   flags for its build
    // environment: FAKECUDA_DEVICE=h100 variables for its run
    // alone: it has global objects      why it cannot share an executable

The others with the same flags are built as one, each in a namespace, since nvcc is slow. So their headers go in
show.cuh, and their `main` takes no arguments.

A .py program asks `fakecuda.cudart` what it asked `cuda.bindings.runtime` 13.0.3 on an H200.

Lines that we get wrong are strict expected failures. A .xfail file beside the program names them as `grep -n` prints
them from the recording, under a line that starts with `#` and gives the reason.
"""

import functools
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from support.native import nvcc, run_alone

FOLDER = Path(__file__).with_name("programs")
PROGRAMS = sorted(path.stem for path in FOLDER.glob("*.cu"))
SCRIPTS = sorted(path.stem for path in FOLDER.glob("*.py"))
SCHEDULES = ("eager", "late")


class Build(NamedTuple):
    flags: tuple[str, ...]
    only_program: str | None


def header_words(program, key):
    return tuple(" ".join(re.findall(rf"^// {key}: (.*)", (FOLDER / f"{program}.cu").read_text(), re.M)).split())


def build_of(program):
    return Build(header_words(program, "nvcc"), program if header_words(program, "alone") else None)


def recording(program):
    return (FOLDER / f"{program}.txt").read_text().splitlines()


def known_differences(program):
    """The reason for each, by the index of its line."""
    path, recorded = FOLDER / f"{program}.xfail", recording(program)
    reasons, reason = {}, None
    for line in filter(None, path.read_text().splitlines() if path.exists() else ()):
        if line.startswith("#"):
            reason = line.lstrip("# ")
            continue
        number, _, text = line.partition(":")
        assert reason, f"{path.name} gives no reason for {line!r}"
        assert recorded[int(number) - 1] == text, f"{path.name} has {line!r}, and the recording does not"
        reasons[int(number) - 1] = reason
    return reasons


def joined(programs):
    """Each program in a namespace, and a `main` that runs the one that its argument names."""
    lines = ['#include "show.cuh"']
    lines += [f'namespace {name} {{\n#include "{name}.cu"\n}}' for name in programs]
    choices = "".join(f'!strcmp(arguments[1], "{name}") ? {name}::main() : ' for name in programs)
    return "\n".join([*lines, f"int main(int, char **arguments) {{ return {choices}2; }}"])


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    @functools.cache
    def executable(build):
        folder = tmp_path_factory.mktemp("programs")
        (folder / "all.cu").write_text(joined([name for name in PROGRAMS if build_of(name) == build]))
        nvcc("-w", "-arch=sm_90", f"-I{FOLDER}", *build.flags, "all.cu", "-o", "program", cwd=folder)
        return folder / "program"

    @functools.cache
    def lines(program, schedule):
        if program in SCRIPTS:
            command = [sys.executable, FOLDER / f"{program}.py", "fakecuda.cudart"]
            environment = os.environ | {"FAKECUDA_SCHEDULE": schedule}
            return subprocess.run(command, env=environment, capture_output=True, text=True).stdout.splitlines()
        variables = dict(word.split("=") for word in header_words(program, "environment"))
        ran = run_alone(executable(build_of(program)), program, FAKECUDA_SCHEDULE=schedule, **variables)
        return ran.stdout.splitlines()

    return lines


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("program", PROGRAMS + SCRIPTS)
def test_each_call_returns_what_a_gpu_does(printed, program, schedule):
    known = known_differences(program)

    def others(lines):
        return [line for index, line in enumerate(lines) if index not in known]

    assert others(printed(program, schedule)) == others(recording(program))


@pytest.mark.parametrize(
    ("program", "index"),
    [
        pytest.param(program, index, id=f"{program}:{index + 1}", marks=pytest.mark.xfail(strict=True, reason=reason))
        for program in PROGRAMS + SCRIPTS
        for index, reason in known_differences(program).items()
    ],
)
def test_known_difference(printed, program, index):
    assert {printed(program, schedule)[index] for schedule in SCHEDULES} == {recording(program)[index]}
