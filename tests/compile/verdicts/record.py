"""Asks a real nvcc about the cases in this folder that have no verdict yet: `python record.py NVCC FILE`.

A line of FILE is a verdict (`accepts`, `refuses`, or `?` for none yet), nvcc's options as a shell reads them,
and after ` | ` the source, with `¶` for a newline. With no source, the options are tried on a plain kernel. As in
PyCUDA's command, `--cubin` precedes the options and `-arch sm_90` follows them, unless they begin with a target.
The verdicts here are from nvcc 13.0.88 with g++ 12.2 and glibc 2.36.
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

PLAIN_KERNEL = 'extern "C" __global__ void k(int *o) { *o = 1; }'


def parse(case):
    options, _, source = case.partition("| ")
    arguments = shlex.split(options)
    if arguments[:1] not in (["--cubin"], ["--ptx"], ["--fatbin"]):
        arguments = ["--cubin", *arguments, "-arch", "sm_90"]
    return arguments, (source or PLAIN_KERNEL).replace("¶", "\n") + "\n"


def ask(nvcc, case):
    arguments, source = parse(case)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.cu").write_text(source)
        done = subprocess.run([nvcc, *arguments, "kernel.cu"], cwd=folder, capture_output=True, text=True)
        output = Path(folder, f"kernel.{arguments[0][2:]}")
        verdict = "accepts" if done.returncode == 0 and output.exists() else "refuses"  # PyCUDA needs the file
    print(verdict, case, "=>", " ".join(done.stderr.split())[:200], flush=True)
    return verdict


if __name__ == "__main__":
    nvcc, path = sys.argv[1], Path(sys.argv[2])
    lines = [ask(nvcc, line[2:]) + line[1:] if line[:1] == "?" else line for line in path.read_text().splitlines()]
    path.write_text("\n".join(lines) + "\n")
