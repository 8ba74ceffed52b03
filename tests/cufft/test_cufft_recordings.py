"""Scripts that print here what they printed on an H100, with NVIDIA's library of CUDA 13.0."""

from pathlib import Path

import pytest
from support.recorded_programs import RecordedPrograms

pytest.importorskip("scipy")
TestPrograms = RecordedPrograms(Path(__file__).with_name("programs"), ["fakecuda"]).tests(["late"])
