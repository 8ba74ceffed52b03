"""The runtime API's answers, against those of a GPU; support/recorded_programs.py has the format.

A .py program asks `fakecuda.cudart` what it asked `cuda.bindings.runtime` 13.0.3 on an H200.
"""

from pathlib import Path

import pytest
from support.recorded_programs import SCHEDULES, RecordedPrograms

PROGRAMS = RecordedPrograms(Path(__file__).with_name("programs"), ["fakecuda.cudart"])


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
