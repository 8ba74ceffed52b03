"""NVIDIA's cuda.core: a kernel and its device function are compiled apart, and linked with link-time optimisation."""

import numpy as np
from cuda.core import (
    Device,
    LaunchConfig,
    LegacyPinnedMemoryResource,
    Linker,
    LinkerOptions,
    Program,
    ProgramOptions,
    launch,
)

KERNEL = """
extern __device__ float transform(float);
extern "C" __global__ void apply(float *values, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) values[i] = transform(values[i]);
}"""
FUNCTION = "__device__ float transform(float x) { return x * x - 1; }"

device = Device()
device.set_current()
stream = device.create_stream()

target = {"arch": f"sm_{device.arch}", "link_time_optimization": True}
units = [Program(source, "c++", ProgramOptions(**target)).compile("ltoir") for source in (KERNEL, FUNCTION)]
apply = Linker(*units, options=LinkerOptions(**target)).link("cubin").get_kernel("apply")

n = 1000
on_host = LegacyPinnedMemoryResource().allocate(4 * n)
on_device = device.allocate(4 * n, stream=stream)
values = np.from_dlpack(on_host).view(np.float32)
values[:] = np.arange(n)

on_device.copy_from(on_host, stream=stream)
launch(stream, LaunchConfig(grid=-(-n // 256), block=256), apply, on_device, np.int32(n))
on_device.copy_to(on_host, stream=stream)
stream.sync()

np.testing.assert_array_equal(values, np.arange(n) ** 2 - 1)
print(f"the linked kernel transformed {n} elements")
