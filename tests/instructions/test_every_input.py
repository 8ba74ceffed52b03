"""The approximate instructions give a GPU's bits for whole ranges of inputs, each with one sign and exponent."""

import os

import numpy as np
import pycuda.driver as cuda
import pytest

from fakecuda import _executor

from .cpu_levels import cpu_level
from .every_input import OPCODES, PATH, RANGES, hashes

SUBNORMAL, FROM_ONE, NEGATIVE = 0, 127, 256


def launch(text, name, arguments, blocks, threads):
    kernel = cuda.module_from_buffer(text).get_function(name)
    kernel(*map(cuda.InOut, arguments), grid=(blocks, 1), block=(threads, 1, 1))


def ranges_that_differ(opcode, ranges):
    with np.load(PATH) as recorded:
        return np.array(ranges)[hashes(opcode, ranges, launch) != recorded[opcode][ranges]].tolist()


def sample(opcode):
    """Ranges that reach every segment of the instruction's table."""
    if "f16" in opcode:
        return [FROM_ONE]  # a range has every value of the lower half
    if opcode.startswith("tanh"):
        return [SUBNORMAL, *range(FROM_ONE - 9, FROM_ONE + 4), NEGATIVE + FROM_ONE]
    return [SUBNORMAL, FROM_ONE, FROM_ONE + 1, FROM_ONE + 2, NEGATIVE + FROM_ONE]


@pytest.mark.parametrize("opcode", OPCODES)
def test_a_sample_of_ranges(fresh_context, opcode):
    assert ranges_that_differ(opcode, sample(opcode)) == []


@pytest.mark.parametrize("level", _executor.cpu_levels())
@pytest.mark.parametrize("opcode", ["rcp.approx.ftz.f32", "ex2.approx.ftz.f32", "rsqrt.approx.f32", "tanh.approx.f32"])
def test_every_cpu_level_looks_up_the_same_segments(fresh_context, opcode, level):
    with cpu_level(level):
        assert ranges_that_differ(opcode, sample(opcode)) == []


@pytest.mark.skipif(not os.environ.get("EVERY_INPUT"), reason="set EVERY_INPUT=1")
@pytest.mark.parametrize("opcode", OPCODES)
def test_every_range(fresh_context, opcode):
    ranges = sample(opcode) if opcode.endswith("f16") else list(range(RANGES))
    assert ranges_that_differ(opcode, ranges) == []
