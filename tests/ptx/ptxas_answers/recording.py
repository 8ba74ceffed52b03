"""What ptxas 13.0 makes of the cases. To record, in tests/ptx/: `python -m ptxas_answers.recording`. It needs no GPU.

A declaration's answer is the bytes of its variable, and a program's is true. Either is null if ptxas refuses it.
"""

import json
import struct
import subprocess
import tempfile
from pathlib import Path

from . import cases

PATH = Path(__file__).with_name("recorded.json")
SYMBOL_TABLE, NO_BITS = 2, 8


def _assemble(text):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "case.ptx").write_text(text)
        done = subprocess.run(["ptxas", "-arch=sm_90", "case.ptx", "-o", "out"], cwd=folder, capture_output=True)
        return None if done.returncode else Path(folder, "out").read_bytes()


def _bytes_of_v(cubin):
    table, count = struct.unpack_from("<Q12xH", cubin, 40)
    sections = [struct.unpack_from("<4xI16xQQI", cubin, table + 64 * number) for number in range(count)]
    _, start, length, names = next(section for section in sections if section[0] == SYMBOL_TABLE)
    for name, section, offset, size in struct.iter_unpack("<I2xHQQ", cubin[start : start + length]):
        if cubin.startswith(b"v\0", sections[names][1] + name):
            kind, data, *_ = sections[section]
            return (bytes(size) if kind == NO_BITS else cubin[data + offset : data + offset + size]).hex()
    raise LookupError("the cubin has no v")


if __name__ == "__main__":
    cubins = {case: _assemble(cases.declaration_text(case)) for case in cases.declarations()}
    answers = {
        "declarations": {case: cubin and _bytes_of_v(cubin) for case, cubin in cubins.items()},
        "programs": {case: _assemble(cases.program_text(case)) and True for case in cases.PROGRAMS.splitlines()},
    }
    PATH.write_text(json.dumps(answers, indent=1) + "\n")
