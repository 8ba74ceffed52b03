"""Scripts that print here what they printed on an H100, with NVIDIA's library of CUDA 13.0."""

from pathlib import Path

import pytest
from support.recorded_programs import RecordedPrograms

from fakecuda._compile import wheel_file

pytestmark = pytest.mark.skipif(not wheel_file("lib/libcurand.so.10"), reason="needs the curand extra")
PROGRAMS = RecordedPrograms(Path(__file__).with_name("programs"), ["fakecuda"])


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=":")
        yield PROGRAMS.runner(tmp_path_factory)


@pytest.mark.parametrize("program", PROGRAMS.names)
def test_each_call_gives_what_a_gpu_does(printed, program):
    expected = PROGRAMS.without_known_differences(program, PROGRAMS.recording(program))
    assert PROGRAMS.without_known_differences(program, printed(program, "late")) == expected


@pytest.mark.parametrize(("program", "index"), PROGRAMS.expected_failures())
def test_known_difference(printed, program, index):
    assert printed(program, "late")[index] == PROGRAMS.recording(program)[index]
