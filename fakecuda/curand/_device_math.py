"""Uniform numbers to normal ones, with a GPU's last bits: kernels that the executor runs on NumPy's arrays.

The host's logarithm and sine round in other ways than libdevice and the special function unit do.
"""

from __future__ import annotations

import functools
import math
import struct
from typing import NamedTuple

import numpy as np

from fakecuda import _compile, _executor, _ptx
from fakecuda._math import Values
from fakecuda._settings import settings

_BLOCK = 256
_SOURCE = """
#define PARAMETERS size_t count, Real mean, Real stddev, Real scale, Real bias, bool is_log

__device__ void turn(float angle, float *sine, float *cosine) { __sincosf(angle, sine, cosine); }
__device__ void turn(double angle, double *sine, double *cosine) { sincospi(angle, sine, cosine); }
__device__ Real shaped(Real normal, Real mean, Real stddev, bool is_log) {
    Real value = fma(stddev, normal, mean);
    return is_log ? exp(value) : value;
}

// A pair holds a uniform number, and what `scale` and `bias` make an angle of.
extern "C" __global__ void box_muller(Real *pairs, PARAMETERS) {
    size_t index = 2 * (blockIdx.x * (size_t)blockDim.x + threadIdx.x);
    if (index >= count) return;
    Real radius = sqrt(Real(-2) * log(pairs[index])), sine, cosine;
    turn(fma(pairs[index + 1], scale, bias), &sine, &cosine);
    pairs[index] = shaped(radius * sine, mean, stddev, is_log);
    pairs[index + 1] = shaped(radius * cosine, mean, stddev, is_log);
}

// A value is the area of the nearer tail, which is negative for the lower one.
extern "C" __global__ void inverse_cdf(Real *tails, PARAMETERS) {
    size_t index = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (index >= count) return;
    Real tail = tails[index];
    tails[index] = shaped(copysign(scale, tail) * erfcinv(2 * fabs(tail)), mean, stddev, is_log);
}
"""


class Normal(NamedTuple):
    mean: float = 0
    stddev: float = 1
    is_log: bool = False


def box_muller(pairs: Values, normal: Normal, scale: float, bias: float = 0) -> Values:
    """The angle is in radians for floats, and in half turns for doubles."""
    return _run("box_muller", pairs, pairs.size // 2, normal, scale, bias)


def inverse_cdf(tails: Values, normal: Normal) -> Values:
    return _run("inverse_cdf", tails, tails.size, normal, math.sqrt(2), 0)


def _run(kernel: str, values: Values, threads: int, normal: Normal, *constants: float) -> Values:
    values = np.ascontiguousarray(values)
    program, tables = _load(kernel, values.dtype.char)
    space = _executor.AddressSpace()
    for array in (values, *tables):
        space.map(array.ctypes.data, array.nbytes)
    numbers = (values.ctypes.data, values.size, normal.mean, normal.stddev, *constants, normal.is_log)
    arguments = struct.pack(f"PN4{values.dtype.char}?", *numbers)
    grid, block = (-(-threads // _BLOCK), 1, 1), (_BLOCK, 1, 1)
    launch = _executor.Launch(program, space, grid, block, arguments, threads=settings.threads, stressed=False)
    while (status := launch.run(1)) is _executor.Status.RUNNING:
        pass
    assert status is _executor.Status.FINISHED, launch.fault
    return values


@functools.cache
def _load(kernel: str, type_code: str) -> tuple[_executor.Program, list[Values]]:
    """With the arrays that hold libdevice's tables."""
    image = _compile.compile_source(_SOURCE, ["-arch=sm_90", f"-DReal={'float' if type_code == 'f' else 'double'}"])
    module = _ptx.parse(image.ptx, image.ptxas_options)
    variables = {key: each for key, each in module.variables.items() if each.space in ("global", "const")}
    tables = {key: np.frombuffer(module.initial_bytes(each, {}), np.uint8).copy() for key, each in variables.items()}
    addresses = {key: table.ctypes.data for key, table in tables.items()}
    return _executor.load(module, kernel, addresses, cache=_compile.Cache()), list(tables.values())
