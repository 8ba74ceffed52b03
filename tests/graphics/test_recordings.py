"""OpenGL interoperability on Mesa, against a GPU's answers; support/recorded_programs.py has the format."""

from pathlib import Path

import pytest
from support.native import nvcc, run_alone
from support.recorded_programs import SCHEDULES, RecordedPrograms

PROGRAMS = RecordedPrograms(Path(__file__).with_name("programs"))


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
    assert printed(program, "late")[index] == PROGRAMS.recording(program)[index]


def test_the_example_draws_what_its_kernels_wrote(tmp_path):
    nvcc(Path(__file__).parents[2] / "examples/opengl/flower.cu", "-lEGL", "-lOpenGL", "-o", tmp_path / "flower")
    ran = run_alone(tmp_path / "flower", FAKECUDA_CHECK="1")
    assert (ran.stdout, ran.returncode) == ("0 of 65536 pixels are wrong\n", 0), ran.stderr
