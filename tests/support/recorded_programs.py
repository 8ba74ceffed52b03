"""A folder of programs, each of which prints what it printed on a GPU. That is in the .txt beside it.

A program's first comment may have these lines:

    // nvcc: -rdc=true                   flags for its build
    // environment: FAKECUDA_DEVICE=h100 variables for its run
    // alone: it has global objects      why it cannot share an executable

The others with the same flags are built as one, each in a namespace, since nvcc is slow. So their headers go in
show.cuh, and their `main` takes no arguments.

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

SCHEDULES = ("eager", "late")
_IMPORT_PATH = os.pathsep.join([str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH", "")]).rstrip(os.pathsep)


class Build(NamedTuple):
    flags: tuple[str, ...]
    only_program: str | None


def joined(programs):
    """Each program in a namespace, and a `main` that runs the one that its argument names."""
    lines = ['#include "show.cuh"']
    lines += [f'namespace {name} {{\n#include "{name}.cu"\n}}' for name in programs]
    choices = "".join(f'!strcmp(arguments[1], "{name}") ? {name}::main() : ' for name in programs)
    return "\n".join([*lines, f"int main(int, char **arguments) {{ return {choices}2; }}"])


class RecordedPrograms:
    """A .py program is given `script_arguments`."""

    def __init__(self, folder, script_arguments=()):
        self.folder, self.script_arguments = folder, script_arguments
        self.sources = sorted(path.stem for path in folder.glob("*.cu"))
        self.names = self.sources + sorted(path.stem for path in folder.glob("*.py"))

    def header_words(self, program, key):
        text = (self.folder / f"{program}.cu").read_text()
        return tuple(" ".join(re.findall(rf"^// {key}: (.*)", text, re.M)).split())

    def build_of(self, program):
        return Build(self.header_words(program, "nvcc"), program if self.header_words(program, "alone") else None)

    def recording(self, program):
        return (self.folder / f"{program}.txt").read_text().splitlines()

    def known_differences(self, program):
        """The reason for each, by the index of its line."""
        path, recorded = self.folder / f"{program}.xfail", self.recording(program)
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

    def expected_failures(self):
        """Parameters: a program, and the index of a line."""
        return [
            pytest.param(name, index, id=f"{name}:{index + 1}", marks=pytest.mark.xfail(strict=True, reason=reason))
            for name in self.names
            for index, reason in self.known_differences(name).items()
        ]

    def without_known_differences(self, program, lines):
        known = self.known_differences(program)
        return [line for index, line in enumerate(lines) if index not in known]

    def runner(self, tmp_path_factory):
        """A function that gives the lines which a program prints under a schedule."""

        @functools.cache
        def executable(build):
            folder = tmp_path_factory.mktemp("programs")
            (folder / "all.cu").write_text(joined([name for name in self.sources if self.build_of(name) == build]))
            nvcc("-w", "-arch=sm_90", f"-I{self.folder}", *build.flags, "all.cu", "-o", "program", cwd=folder)
            return folder / "program"

        @functools.cache
        def lines(program, schedule):
            if program not in self.sources:
                command = [sys.executable, self.folder / f"{program}.py", *self.script_arguments]
                environment = os.environ | {"FAKECUDA_SCHEDULE": schedule, "PYTHONPATH": _IMPORT_PATH}
                return subprocess.run(command, env=environment, capture_output=True, text=True).stdout.splitlines()
            variables = dict(word.split("=") for word in self.header_words(program, "environment"))
            ran = run_alone(executable(self.build_of(program)), program, FAKECUDA_SCHEDULE=schedule, **variables)
            return ran.stdout.splitlines()

        return lines

    def tests(self, schedules=SCHEDULES):
        """A class of tests for all the programs. Give it a name that starts with `Test`."""
        programs = self

        class Tests:
            @pytest.fixture(scope="class")
            @classmethod
            def printed(cls, tmp_path_factory):
                return programs.runner(tmp_path_factory)

            @pytest.mark.parametrize("schedule", schedules)
            @pytest.mark.parametrize("program", programs.names)
            def test_each_call_returns_what_a_gpu_does(self, printed, program, schedule):
                expected = programs.without_known_differences(program, programs.recording(program))
                assert programs.without_known_differences(program, printed(program, schedule)) == expected

            if differences := programs.expected_failures():

                @pytest.mark.parametrize(("program", "index"), differences)
                def test_known_difference(self, printed, program, index):
                    answers = {printed(program, schedule)[index] for schedule in schedules}
                    assert answers == {programs.recording(program)[index]}

        return Tests
