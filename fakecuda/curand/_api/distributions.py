from __future__ import annotations

import ctypes

import numpy as np

from fakecuda._math import Address, DType, host_array
from fakecuda._math.library import serving
from fakecuda.curand import _poisson
from fakecuda.curand._device_math import Normal
from fakecuda.curand._generators import Generator, HostGenerator, find_generator
from fakecuda.curand._library import api, library

_UNSIGNED, _FLOAT, _DOUBLE = np.dtype(np.uint32), np.dtype(np.float32), np.dtype(np.float64)


@library.forms("curandGenerate", dtype=_UNSIGNED)
@library.forms("curandGenerateLongLong", dtype=np.dtype(np.uint64))
def generate_words(generator: int, outputPtr: Address, n: int, *, dtype: DType) -> None:
    if found := _for_device(generator, outputPtr, n, dtype):
        found.check_words(8 * dtype.itemsize)
        found.generate(outputPtr, n, dtype, lambda sequence: sequence.words(n))


@library.forms("curandGenerateUniform", dtype=_FLOAT)
@library.forms("curandGenerateUniformDouble", dtype=_DOUBLE)
def generate_uniform(generator: int, outputPtr: Address, n: int, *, dtype: DType) -> None:
    if found := _for_device(generator, outputPtr, n, dtype):
        found.generate(outputPtr, n, dtype, lambda sequence: sequence.uniform(n, dtype))


@library.forms("curandGenerateNormal", dtype=_FLOAT, is_log=False)
@library.forms("curandGenerateNormalDouble", dtype=_DOUBLE, is_log=False)
@library.forms("curandGenerateLogNormal", dtype=_FLOAT, is_log=True)
@library.forms("curandGenerateLogNormalDouble", dtype=_DOUBLE, is_log=True)
def generate_normal(
    generator: int, outputPtr: Address, n: int, mean: float, stddev: float, *, dtype: DType, is_log: bool
) -> None:
    real = ctypes.c_float if dtype == _FLOAT else ctypes.c_double
    if found := _for_device(generator, outputPtr, n, dtype, real(mean), real(stddev)):
        found.check_normal_pairs(outputPtr, n, dtype)
        found.generate(outputPtr, n, dtype, lambda sequence: sequence.normal(n, dtype, Normal(mean, stddev, is_log)))


@api
def curandGeneratePoisson(generator: int, outputPtr: Address, n: int, lambda_: float) -> None:
    find_generator(generator)
    _poisson.check_mean(lambda_)  # a NaN would crash NVIDIA's host generator too
    if found := _for_device(generator, outputPtr, n, _UNSIGNED, ctypes.c_double(lambda_)):
        found.generate(outputPtr, n, _UNSIGNED, lambda sequence: sequence.poisson(n, lambda_))


def _for_device(handle: int, output: Address, count: int, dtype: DType, *parameters: object) -> Generator | None:
    """The generator, if there is work left for a device. A host generator does all of the call here."""
    if isinstance(generator := find_generator(handle), HostGenerator):
        host_array("outputPtr", output, dtype, count)
        generator.nvidias.call(serving.function, output, count, *parameters)
        return None
    return generator if count else None
