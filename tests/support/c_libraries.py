"""For recorded scripts that call CUDA's libraries through ctypes: NVIDIA's, or ours if the argument is `fakecuda`."""

import ctypes
import sys
from ctypes import byref, c_size_t, c_void_p

import numpy as np

if sys.argv[1:] == ["fakecuda"]:
    import fakecuda

    fakecuda.install()
runtime = ctypes.CDLL("libcudart.so.13")


def upload(array):
    pointer, array = c_void_p(), np.ascontiguousarray(array)
    assert not runtime.cudaMalloc(byref(pointer), c_size_t(array.nbytes))
    assert not runtime.cudaMemcpy(pointer, c_void_p(array.ctypes.data), c_size_t(array.nbytes), 1)
    return pointer


def download(pointer, count, dtype):
    array = np.empty(count, dtype)
    assert not runtime.cudaMemcpy(c_void_p(array.ctypes.data), pointer, c_size_t(array.nbytes), 2)
    return array


def new_stream():
    stream = c_void_p()
    assert not runtime.cudaStreamCreate(byref(stream))
    return stream


def captured(stream, work):
    """What the work returns, and an executable graph unless the capture has failed."""
    graph, executable = c_void_p(), c_void_p()
    assert not runtime.cudaStreamBeginCapture(stream, 0)
    result = work()
    if runtime.cudaStreamEndCapture(stream, byref(graph)):
        runtime.cudaGetLastError()
        return result, None
    assert not runtime.cudaGraphInstantiate(byref(executable), graph, c_size_t(0))
    return result, executable
