"""Texture and surface references, against CUDA 11's runtime; support/recorded_programs.py has the format."""

from pathlib import Path

import pytest
from support.recorded_programs import SCHEDULES, RecordedPrograms

PROGRAMS = RecordedPrograms(Path(__file__).with_name("programs"))


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    return PROGRAMS.runner(tmp_path_factory)


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_each_call_returns_what_a_gpu_does(printed, schedule):
    expected = PROGRAMS.without_known_differences("references", PROGRAMS.recording("references"))
    assert PROGRAMS.without_known_differences("references", printed("references", schedule)) == expected


@pytest.mark.parametrize(("program", "index"), PROGRAMS.expected_failures())
def test_known_difference(printed, program, index):
    assert printed(program, "late")[index] == PROGRAMS.recording(program)[index]
