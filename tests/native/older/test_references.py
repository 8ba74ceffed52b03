"""Texture and surface references, against CUDA 11's runtime; support/recorded_programs.py has the format."""

from pathlib import Path

from support.recorded_programs import RecordedPrograms

TestPrograms = RecordedPrograms(Path(__file__).with_name("programs")).tests()
