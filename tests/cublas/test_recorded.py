"""The programs in recorded/ print what they printed with NVIDIA's cuBLAS 13.1 on an H100."""

import functools
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.recorded_programs import RecordedPrograms

programs = RecordedPrograms(Path(__file__).with_name("recorded"))
programs.names.remove("device")


@functools.cache
def printed(program):
    command = [sys.executable, "-m", "fakecuda", "run", programs.folder / f"{program}.py"]
    ran = subprocess.run(command, env=os.environ | {"FAKECUDA_DEVICE": "h100"}, capture_output=True, text=True)
    assert not ran.returncode and "Traceback" not in ran.stderr, ran.stderr
    return [line[2:] for line in ran.stdout.splitlines() if line.startswith("| ")]


@pytest.mark.parametrize("program", programs.names)
def test_prints_what_a_gpu_printed(program):
    ours, recorded = printed(program), programs.recording(program)
    assert programs.without_known_differences(program, ours) == programs.without_known_differences(program, recorded)


@pytest.mark.parametrize(("program", "index"), programs.expected_failures())
def test_known_difference(program, index):
    assert printed(program)[index] == programs.recording(program)[index]
