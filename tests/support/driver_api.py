"""Shorthands for tests of fakecuda.libcuda."""

import numpy as np

from fakecuda import libcuda as cu
from support import runtime_api

Result = cu.CUresult


def ok(result):
    status, *outputs = result
    assert status is Result.CUDA_SUCCESS
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def add(address, amount, stream=0):
    runtime_api.ok(runtime_api.launch("add", int(address), np.int32(amount), stream=stream))


def streams(count=2):
    return [ok(cu.cuStreamCreate(1)) for _ in range(count)]
