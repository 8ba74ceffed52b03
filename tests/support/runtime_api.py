"""Shorthands for tests of fakecuda.cudart."""

import functools

import numpy as np

from fakecuda import cudart
from fakecuda.compiler import compile

Status = cudart.cudaError_t
DEFAULT_KIND = cudart.cudaMemcpyKind.cudaMemcpyDefault

_SOURCE = """
extern "C" __device__ __cudart_builtin__ void cudaGraphSetConditional(cudaGraphConditionalHandle, unsigned);
extern "C" __global__ void add(int *total, int amount) { atomicAdd(total, amount); }
extern "C" __global__ void twice(int *total) { *total *= 2; }
extern "C" __global__ void below(int *total, int limit, cudaGraphConditionalHandle handle) {
    cudaGraphSetConditional(handle, *total < limit);
}
"""


def ok(result):
    status, *outputs = result
    assert status is Status.cudaSuccess
    return outputs[0] if len(outputs) == 1 else tuple(outputs)


def load(source, options=None):
    image = compile(source, options=options, no_extern_c=True, arch="sm_75", target="fatbin")
    return ok(cudart.cudaLibraryLoadData(image, None, None, 0, None, None, 0))


@functools.cache
def kernel(name):
    return ok(cudart.cudaLibraryGetKernel(load(_SOURCE), name.encode()))


def arguments(*values):
    """Python integers are pointers; anything else has its own type."""
    return values, [None] * len(values)


def launch(name, *values, stream=0):
    return cudart.cudaLaunchKernel(kernel(name), 1, 1, arguments(*values), 0, stream)


def upload(array):
    pointer = ok(cudart.cudaMalloc(array.nbytes))
    ok(cudart.cudaMemcpy(pointer, array, array.nbytes, DEFAULT_KIND))
    return pointer


def download(pointer, count=1, dtype=np.int32):
    array = np.empty(count, dtype)
    ok(cudart.cudaMemcpy(array, pointer, array.nbytes, DEFAULT_KIND))
    return array.tolist()
