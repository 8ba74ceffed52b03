"""The driver API's answers, against those of a GPU; support/recorded_programs.py has the format."""

from pathlib import Path

from support.recorded_programs import RecordedPrograms

TestPrograms = RecordedPrograms(Path(__file__).with_name("programs")).tests()
TestWorkPrograms = RecordedPrograms(Path(__file__).with_name("work_programs")).tests()
