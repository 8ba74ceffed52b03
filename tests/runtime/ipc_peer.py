"""The other process of test_ipc.py. It runs each pickled statement that it is sent, and answers with `result`."""

import pickle
import sys

import numpy as np

import fakecuda.autoinit  # noqa: F401
from fakecuda import cudart, gpuarray
from fakecuda import driver as cuda
from fakecuda.compiler import SourceModule

SOURCE = "__global__ void add(int *to, int amount) { to[threadIdx.x] += amount; }"


def read(pointer, count=4):
    values = np.empty(count, np.int32)
    cuda.memcpy_dtoh(values, pointer)
    return values.tolist()


def add(pointer, amount, stream=None):
    module.get_function("add")(np.uintp(int(pointer)), np.int32(amount), block=(4, 1, 1), stream=stream)


module = SourceModule(SOURCE)
scope = {"np": np, "cuda": cuda, "cudart": cudart, "gpuarray": gpuarray, "read": read, "add": add}
while sys.stdin.buffer.peek():
    statement, values = pickle.load(sys.stdin.buffer)
    scope.update(values, result=None)
    try:
        exec(statement, scope)
    except cuda.Error as error:
        scope["result"] = " ".join([str(error), *getattr(error, "__notes__", ())])
    pickle.dump(scope["result"], sys.stdout.buffer)
    sys.stdout.flush()
