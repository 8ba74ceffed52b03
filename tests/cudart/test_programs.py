"""The runtime API's answers, against those of a GPU; support/recorded_programs.py has the format.

A .py program asks `fakecuda.cudart` what it asked `cuda.bindings.runtime` 13.0.3 on an H200.
"""

from pathlib import Path

from support.recorded_programs import RecordedPrograms

TestPrograms = RecordedPrograms(Path(__file__).with_name("programs"), ["fakecuda.cudart"]).tests()
