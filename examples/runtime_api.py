"""The CUDA runtime API from Python: a graph that uploads an array, scales it and downloads it."""

import ctypes

import numpy as np

from fakecuda import cudart  # in place of: from cuda.bindings import runtime as cudart
from fakecuda.compiler import compile

SOURCE = "__global__ void scale(float *values, float factor) { values[threadIdx.x] *= factor; }"


def check(result: tuple) -> object:
    status, *outputs = result
    if status != cudart.cudaError_t.cudaSuccess:
        raise RuntimeError(cudart.cudaGetErrorString(status)[1].decode())
    return outputs[0] if outputs else None


image = compile(f'extern "C" {SOURCE}', arch="sm_75", target="fatbin")  # a cubin would suit only sm_75
library = check(cudart.cudaLibraryLoadData(image, None, None, 0, None, None, 0))
scale = check(cudart.cudaLibraryGetKernel(library, b"scale"))

values = np.arange(256, dtype=np.float32)
device = check(cudart.cudaMalloc(values.nbytes))
stream = check(cudart.cudaStreamCreate())
check(cudart.cudaHostRegister(values, values.nbytes, cudart.cudaHostRegisterDefault))

kind = cudart.cudaMemcpyKind
check(cudart.cudaStreamBeginCapture(stream, cudart.cudaStreamCaptureMode.cudaStreamCaptureModeGlobal))
check(cudart.cudaMemcpyAsync(device, values, values.nbytes, kind.cudaMemcpyHostToDevice, stream))
check(cudart.cudaLaunchKernel(scale, 1, values.size, ((device, 2.0), (ctypes.c_void_p, ctypes.c_float)), 0, stream))
check(cudart.cudaMemcpyAsync(values, device, values.nbytes, kind.cudaMemcpyDeviceToHost, stream))
graph = check(cudart.cudaGraphInstantiate(check(cudart.cudaStreamEndCapture(stream)), 0))

for _ in range(3):
    check(cudart.cudaGraphLaunch(graph, stream))
check(cudart.cudaStreamSynchronize(stream))
np.testing.assert_array_equal(values, 8 * np.arange(256))
print("doubled three times:", values[:5])

check(cudart.cudaHostUnregister(values))
check(cudart.cudaFree(device))
