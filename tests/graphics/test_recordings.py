"""OpenGL interoperability on Mesa, against a GPU's answers; support/recorded_programs.py has the format."""

from pathlib import Path

from support.native import nvcc, run_alone
from support.recorded_programs import RecordedPrograms

TestPrograms = RecordedPrograms(Path(__file__).with_name("programs")).tests()


def test_the_example_draws_what_its_kernels_wrote(tmp_path):
    nvcc(Path(__file__).parents[2] / "examples/opengl/flower.cu", "-lEGL", "-lOpenGL", "-o", tmp_path / "flower")
    ran = run_alone(tmp_path / "flower", FAKECUDA_CHECK="1")
    assert (ran.stdout, ran.returncode) == ("0 of 65536 pixels are wrong\n", 0), ran.stderr
