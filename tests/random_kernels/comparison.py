"""Runs random kernels here and as host C++. For a long run, in tests/: `python -m random_kernels.comparison 0 2000`."""

import ctypes
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from fakecuda import driver as cuda
from fakecuda.compiler import SourceModule

from .expressions import INPUT_WORDS
from .programs import WORDS_PER_THREAD, Program

PRELUDE = (Path(__file__).parent / "prelude.h").read_text()
PROGRAMS_PER_MODULE = 25
STACK_BYTES = 16384
# Without the second, GCC turns 0.0 - (double)n into a negation, which is -0.0 for n = 0.
EXACT_FLOATS = ["-ffp-contract=off", "-frounding-math"]
INPUT = np.random.RandomState(0).randint(0, 2**32, INPUT_WORDS, np.uint32)


def _compile_for_host(source):
    with tempfile.TemporaryDirectory() as folder:
        command = ["c++", "-w", *EXACT_FLOATS, "-shared", "-fPIC", "-o", f"{folder}/host.so", "-xc++", "-"]
        subprocess.run(command, input=source, text=True, check=True)
        return ctypes.CDLL(f"{folder}/host.so")


def disagreements(seeds, options=()):
    """A line for each kernel whose results differ from the host's."""
    programs = [Program(seed) for seed in seeds]
    source = PRELUDE + "".join(program.source for program in programs)
    host = _compile_for_host(source)
    # The machine code is never run, so ptxas need not optimise it.
    device = SourceModule(source, no_extern_c=True, options=["-w", "-fmad=false", "-Xptxas=-O0", *options])
    for program in programs:
        expected, got = np.zeros((2, math.prod(program.grid + program.block), WORDS_PER_THREAD), np.uint64)
        shape = np.array([program.grid, program.block], np.uint32)
        host[program.name](shape.ctypes, expected.ctypes, INPUT.ctypes, *map(ctypes.c_uint32, program.scalars))
        kernel = device.get_function(program.name)
        kernel(cuda.Out(got), cuda.In(INPUT), *map(np.uint32, program.scalars), grid=program.grid, block=program.block)
        if wrong := np.flatnonzero((got != expected).any(axis=1)).tolist():
            yield f"{program.name}, block {program.block}: {len(wrong)} threads differ, from {wrong[0]}"


def main(first, end, options):
    import fakecuda.autoinit  # noqa: F401

    cuda.Context.set_limit(cuda.limit.STACK_SIZE, STACK_BYTES)
    failures = 0
    for start in range(first, end, PROGRAMS_PER_MODULE):
        for line in disagreements(range(start, min(start + PROGRAMS_PER_MODULE, end)), options):
            print(line, flush=True)
            failures += 1
    print(f"random kernels: {end - first - failures} agree, {failures} differ")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]))
