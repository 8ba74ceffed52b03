"""What only fakecuda's cuRAND does: the checker, bad pointers and refusals. The recordings have its numbers."""

import numpy as np
import pytest
from support.api_fixtures import own_context, stream  # noqa: F401
from support.math_headers import assert_agrees_with_nvidias, assert_functions_fit_prototypes
from support.runtime_api import arguments, download, load, ok, upload

import fakecuda
from fakecuda import cudart, curand
from fakecuda._compile import wheel_file
from fakecuda.curand import _nvidia
from fakecuda.curand._library import library

pytestmark = pytest.mark.usefixtures("own_context")
needs_extra = pytest.mark.skipif(not wheel_file("lib/libcurand.so.10"), reason="needs the curand extra")
Status, Type = curand.curandStatus_t, curand.curandRngType_t
DISCRETE = """
#include <curand_kernel.h>
extern "C" __global__ void draw(curandDiscreteDistribution_t distribution, unsigned *out) {
    curandStatePhilox4_32_10_t state;
    curand_init(0, threadIdx.x, 0, &state);
    ((uint4 *)out)[threadIdx.x] = curand_discrete4(&state, distribution);
}
"""


def generator_of(kind=Type.CURAND_RNG_PSEUDO_DEFAULT):
    status, generator = curand.curandCreateGenerator(kind)
    assert status is Status.CURAND_STATUS_SUCCESS
    return generator


def test_declarations():
    assert_functions_fit_prototypes(library)
    assert_agrees_with_nvidias(library, ["curand.h"])


def test_a_new_seed_does_not_reach_a_call_that_is_queued():
    generator, first, second = generator_of(), upload(np.zeros(8, "u4")), upload(np.zeros(8, "u4"))
    curand.curandGenerate(generator, first, 8)
    curand.curandSetPseudoRandomGeneratorSeed(generator, 5)
    curand.curandDestroyGenerator(generator)
    curand.curandGenerate(generator_of(), second, 8)
    assert list(download(first, 8, "u4")) == list(download(second, 8, "u4")) != [0] * 8
    assert curand.curandGenerate(generator, first, 8)[0] is Status.CURAND_STATUS_NOT_INITIALIZED


@needs_extra
def test_a_kernel_samples_a_distribution_as_the_host_api_does():
    ours, theirs = upload(np.zeros(1024, "u4")), upload(np.zeros(1024, "u4"))
    curand.curandGeneratePoisson(generator_of(Type.CURAND_RNG_PSEUDO_PHILOX4_32_10), ours, 1024, 30.5)
    _, distribution = curand.curandCreatePoissonDistribution(30.5)
    kernel = ok(cudart.cudaLibraryGetKernel(load(DISCRETE), b"draw"))
    ok(cudart.cudaLaunchKernel(kernel, 1, 256, arguments(int(distribution), theirs), 0, 0))
    assert list(download(ours, 1024, "u4")) == list(download(theirs, 1024, "u4"))
    assert [curand.curandDestroyDistribution(distribution)[0] for _ in range(2)] == [0, 101]


def test_bad_pointers_get_a_status():
    generator, roomy = generator_of(), upload(np.zeros(16, "f4"))
    for bad in (None, np.zeros(8, "f4"), upload(np.zeros(7, "f4")), roomy + 4):
        assert curand.curandGenerateNormal(generator, bad, 8, 0, 1)[0] is Status.CURAND_STATUS_LAUNCH_FAILURE
    assert curand.curandGeneratePoisson(generator, roomy, 8, np.nan)[0] is Status.CURAND_STATUS_OUT_OF_RANGE


@needs_extra
def test_a_host_generator_refuses_device_memory():
    _, generator = curand.curandCreateGeneratorHost(Type.CURAND_RNG_QUASI_DEFAULT)
    assert curand.curandGenerate(generator, upload(np.zeros(4, "u4")), 4)[0] is Status.CURAND_STATUS_LAUNCH_FAILURE


def test_the_checker_sees_the_output():
    with fakecuda.check() as findings:
        generator, values = generator_of(), ok(cudart.cudaMalloc(32))
        curand.curandGenerateNormal(generator, values, 8, 0, 1)
        download(values, 8, "f4")
        curand.curandGenerateUniformDouble(generator, values, 8)
    assert [finding.kind for finding in findings] == ["out-of-bounds"]
    assert "curandGenerateUniformDouble" in findings[0].locations[0].text


def test_seeding_in_a_graph_is_refused(stream, capfd):  # noqa: F811
    generator, values = generator_of(), upload(np.zeros(4, "u4"))
    curand.curandSetStream(generator, stream)
    curand.curandGenerateSeeds(generator)
    curand.curandSetPseudoRandomGeneratorSeed(generator, 1)
    ok(cudart.cudaStreamBeginCapture(stream, 0))
    assert curand.curandGenerate(generator, values, 4)[0] is Status.CURAND_STATUS_ARCH_MISMATCH
    ok(cudart.cudaStreamEndCapture(stream))
    assert "seeding a generator in a graph" in capfd.readouterr().err


def test_only_the_generators_with_tables_need_the_extra(monkeypatch, capfd):
    monkeypatch.setattr(_nvidia, "wheel_file", lambda path: None)
    _nvidia._library.cache_clear()
    values = upload(np.zeros(4, "f4"))
    works = {kind.name for kind in list(Type)[1:] if not curand.curandGenerateUniform(generator_of(kind), values, 4)[0]}
    assert works == {f"CURAND_RNG_PSEUDO_{name}" for name in ("DEFAULT", "XORWOW", "MRG32K3A", "PHILOX4_32_10")}
    assert "pip install 'fakecuda[curand]'" in capfd.readouterr().err
