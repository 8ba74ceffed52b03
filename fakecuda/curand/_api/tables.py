"""Tables that programs hand to the functions of curand_kernel.h."""

from __future__ import annotations

import math
import struct

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._abi import needs
from fakecuda._math import Address, host_array
from fakecuda._math.handles import current_context
from fakecuda._runtime.memory.host_access import device_access
from fakecuda._runtime.streams.capture_modes import refuse_unsafe_call
from fakecuda.curand import _nvidia, _poisson
from fakecuda.curand._library import api, library

_LABEL = "table of a cuRAND distribution"
# The structs of curand_discrete.h, each of which points to the next. Their pointers to the host's copies are null.
_DISTRIBUTION, _SHIFTED, _HISTOGRAM = struct.Struct("8xP8xddI4x"), struct.Struct("P8xII8x"), struct.Struct("P8xP16x")
_BY_ALIASES, _BY_NORMAL = 5, 7  # curandMethod_t


@library.forms("curandGetDirectionVectors32", bits=32)
@library.forms("curandGetDirectionVectors64", bits=64)
def get_direction_vectors(vectors: Address, set: int, *, bits: int) -> None:
    host_array("vectors", vectors, np.uintp, 1)[0] = _nvidia.direction_vectors(bits, set).ctypes.data


@library.forms("curandGetScrambleConstants32", bits=32)
@library.forms("curandGetScrambleConstants64", bits=64)
def get_scramble_constants(constants: Address, *, bits: int) -> None:
    host_array("constants", constants, np.uintp, 1)[0] = _nvidia.scramble_constants(bits).ctypes.data


@api
@needs("discrete_distribution", status=rt.Code.NOT_INITIALIZED)
def curandCreatePoissonDistribution(lambda_: float) -> int:
    _poisson.check_mean(lambda_)
    context = current_context()
    refuse_unsafe_call()
    size = len(_poisson_structs(lambda_, 0))
    address = rt.allocate(context, size, label=_LABEL).address
    with device_access():
        rt.Span(address, size).view()[:] = np.frombuffer(_poisson_structs(lambda_, address), np.uint8)
    return address


@api
def curandDestroyDistribution(discrete_distribution: int) -> None:
    memory = rt.find(discrete_distribution)
    if memory is None or memory.freed or (memory.address, memory.label) != (discrete_distribution, _LABEL):
        raise rt.CudaError(rt.Code.NOT_INITIALIZED, "the distribution was destroyed, or never created")
    rt.free(memory)


def _poisson_structs(mean: float, address: int) -> bytes:
    if mean >= _poisson.SMALLEST_NORMAL_MEAN:
        return _DISTRIBUTION.pack(0, math.sqrt(mean), mean, _BY_NORMAL)
    first, limits, aliases = _poisson.square_histogram(mean)
    shifted = address + _DISTRIBUTION.size
    histogram = shifted + _SHIFTED.size
    arrays = histogram + _HISTOGRAM.size
    structs = _DISTRIBUTION.pack(shifted, 0, 0, _BY_ALIASES) + _SHIFTED.pack(histogram, first, len(limits))
    return structs + _HISTOGRAM.pack(arrays, arrays + limits.nbytes) + limits.tobytes() + aliases.tobytes()
