"""The CPU time of the queries that clients make at every step, over that of a C function that does nothing."""

from __future__ import annotations

import ctypes
import time
import timeit
from typing import Any

import fakecuda


def seconds(function: Any, arguments: tuple[object, ...]) -> float:
    return min(timeit.repeat(lambda: function(*arguments), timer=time.process_time, number=50_000, repeat=5)) / 50_000


if __name__ == "__main__":
    fakecuda.install()
    cuda, cudart = ctypes.CDLL("libcuda.so.1"), ctypes.CDLL("libcudart.so.13")
    out = ctypes.byref(ctypes.c_uint64())
    for query, *arguments in (
        (cudart.cudaGetDevice, out),
        (cudart.cudaGetLastError,),
        (cudart.cudaStreamIsCapturing, None, out),
        (cudart.cudaStreamGetCaptureInfo, None, out, out, None, None, None, None),
        (cuda.cuCtxGetCurrent, out),
        (cuda.cuStreamIsCapturing, None, out),
    ):
        assert query(*arguments) == 0
        ours, bare = seconds(query, tuple(arguments)), seconds(cuda.fakecudaMarker, tuple(arguments))
        print(f"  {query.__name__:28} {ours * 1e3:10.4f} ms / {bare * 1e3:10.4f} ms = {ours / bare:6.2f}")
