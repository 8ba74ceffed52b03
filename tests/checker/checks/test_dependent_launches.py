"""A programmatic dependent launch, and what it may read before its wait."""

import numpy as np
import pytest
from support.runtime_api import arguments, download, ok, upload

import fakecuda
from fakecuda import cudart
from fakecuda.compiler import compile

pytestmark = pytest.mark.usefixtures("fresh_context")

SOURCE = """
extern "C" __global__ void first(int *data) {
    if (TRIGGERS) cudaTriggerProgrammaticLaunchCompletion();
    data[blockIdx.x * 32 + threadIdx.x] = 5;
}
extern "C" __global__ void second(const int *before, const int *data, int *out) {
    int i = blockIdx.x * 32 + threadIdx.x, early = *(volatile int *)(before + i);
    cudaGridDependencySynchronize();
    out[i] = early + *(volatile int *)(data + i);
}"""
BLOCKS = 40


def run(reads_too_early, triggers):
    image = compile(SOURCE, options=[f"-DTRIGGERS={int(triggers)}"], no_extern_c=True)
    library = ok(cudart.cudaLibraryLoadData(image, None, None, 0, None, None, 0))
    first, second = (ok(cudart.cudaLibraryGetKernel(library, name)) for name in (b"first", b"second"))
    weights, data, out = (upload(np.ones(32 * BLOCKS, np.int32)) for _ in range(3))
    attribute, config = cudart.cudaLaunchAttribute(), cudart.cudaLaunchConfig_t()
    attribute.id = cudart.cudaLaunchAttributeID.cudaLaunchAttributeProgrammaticStreamSerialization
    attribute.val.programmaticStreamSerializationAllowed = 1
    config.gridDim.x, config.blockDim.x, config.attrs, config.numAttrs = BLOCKS, 32, [attribute], 1
    config.gridDim.y = config.gridDim.z = config.blockDim.y = config.blockDim.z = 1
    with fakecuda.check() as findings:
        ok(cudart.cudaLaunchKernel(first, BLOCKS, 32, arguments(data), 0, 0))
        ok(cudart.cudaLaunchKernelExC(config, second, arguments(data if reads_too_early else weights, data, out)))
        return set(download(out, 32 * BLOCKS)), findings


@pytest.mark.parametrize("triggers", [False, True])
def test_only_the_first_kernels_results_need_the_wait(triggers, configure):
    configure(schedule="late")
    assert run(False, triggers) == ({6}, [])
    sums, (finding,) = run(True, triggers)
    assert sums == ({6, 10} if triggers else {10})
    assert finding.kind == "missing-wait"
    assert "cudaGridDependencySynchronize" in finding.help
