import pytest

from fakecuda import cudart
from fakecuda.compiler import compile


@pytest.fixture
def status(fresh_context):
    image = compile("__global__ void k() {}", arch="sm_75")
    return cudart.cudaLibraryLoadData(image, None, None, 0, None, None, 0)[0]


def test_our_python_api_loads_an_image_on_a_newer_card(status):
    assert status is cudart.cudaError_t.cudaSuccess


@pytest.mark.xfail(strict=True, reason="our Python API takes an image for a fat binary")
def test_a_gpu_refuses_a_cubin_of_an_older_generation(status):
    assert status is cudart.cudaError_t.cudaErrorNoKernelImageForDevice
