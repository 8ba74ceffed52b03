"""Graphs, pools, arrays, virtual memory and waits for a value, against the answers of a GPU."""

from pathlib import Path

import pytest
from support.recorded_programs import SCHEDULES, RecordedPrograms

PROGRAMS = RecordedPrograms(Path(__file__).with_name("work_programs"))


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    return PROGRAMS.runner(tmp_path_factory)


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("program", PROGRAMS.names)
def test_each_call_returns_what_a_gpu_does(printed, program, schedule):
    expected = PROGRAMS.without_known_differences(program, PROGRAMS.recording(program))
    assert PROGRAMS.without_known_differences(program, printed(program, schedule)) == expected


@pytest.mark.parametrize(("program", "index"), PROGRAMS.expected_failures())
def test_known_difference(printed, program, index):
    assert {printed(program, schedule)[index] for schedule in SCHEDULES} == {PROGRAMS.recording(program)[index]}
