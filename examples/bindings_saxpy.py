"""NVIDIA's cuda.bindings: NVRTC compiles a kernel, the runtime API holds its data, and the driver API launches it."""

import ctypes
from typing import Any

import numpy as np
from cuda.bindings import driver, nvrtc, runtime

SOURCE = b"""
extern "C" __global__ void saxpy(float a, const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}"""


def check(result: tuple) -> Any:
    status, *outputs = result
    if status != 0:
        raise RuntimeError(status.name)
    return outputs[0] if outputs else None


def upload(array: np.ndarray) -> int:
    pointer = check(runtime.cudaMalloc(array.nbytes))
    check(runtime.cudaMemcpy(pointer, array, array.nbytes, runtime.cudaMemcpyKind.cudaMemcpyHostToDevice))
    return pointer


check(runtime.cudaSetDevice(0))
card = check(runtime.cudaGetDeviceProperties(0))

program = check(nvrtc.nvrtcCreateProgram(SOURCE, b"saxpy.cu", 0, [], []))
check(nvrtc.nvrtcCompileProgram(program, 1, [f"-arch=sm_{card.major}{card.minor}".encode()]))
cubin = bytearray(check(nvrtc.nvrtcGetCUBINSize(program)))
check(nvrtc.nvrtcGetCUBIN(program, cubin))
module = check(driver.cuModuleLoadData(cubin))
saxpy = check(driver.cuModuleGetFunction(module, b"saxpy"))

n = 1000
x, y = np.arange(n, dtype=np.float32), np.ones(n, np.float32)
device_x, device_y = upload(x), upload(y)
arguments = (2.0, device_x, device_y, n), (ctypes.c_float, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int)
check(driver.cuLaunchKernel(saxpy, -(-n // 256), 1, 1, 256, 1, 1, 0, 0, arguments, 0))
check(runtime.cudaMemcpy(y, device_y, y.nbytes, runtime.cudaMemcpyKind.cudaMemcpyDeviceToHost))
for pointer in (device_x, device_y):
    check(runtime.cudaFree(pointer))

np.testing.assert_array_equal(y, 2 * x + 1)
print(f"saxpy of {n} elements is right")
