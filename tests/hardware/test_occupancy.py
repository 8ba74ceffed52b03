"""Our occupancy is that of NVIDIA's own calculator, cuda_occupancy.h, which knows the cards from sm_30 on."""

import ctypes
import itertools
import subprocess

import pytest

from fakecuda import _compile
from fakecuda._hardware import PROFILE_NAMES, occupancy, profile_named

SOURCE = """
#include <cuda_occupancy.h>
extern "C" int blocks(const int *card, int threads, int registers, int shared, int carveout, int barriers) {
    cudaOccDeviceProp device;
    device.computeMajor = card[0], device.computeMinor = card[1], device.maxThreadsPerBlock = card[2];
    device.maxThreadsPerMultiprocessor = card[3], device.regsPerBlock = card[4], device.regsPerMultiprocessor = card[5];
    device.sharedMemPerBlock = card[6], device.sharedMemPerMultiprocessor = card[7];
    device.sharedMemPerBlockOptin = card[8], device.reservedSharedMemPerBlock = card[9];
    device.warpSize = 32, device.numSms = 1;
    cudaOccFuncAttributes kernel;
    kernel.maxThreadsPerBlock = 1024, kernel.numRegs = registers, kernel.numBlockBarriers = barriers;
    kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN, kernel.maxDynamicSharedSizeBytes = card[8];
    cudaOccDeviceState state;
    state.carveoutConfig = carveout;
    cudaOccResult result;
    bool failed = cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, threads, shared);
    return failed ? -1 : result.activeBlocksPerMultiprocessor;
}
"""
CARD = (
    "COMPUTE_CAPABILITY_MAJOR",
    "COMPUTE_CAPABILITY_MINOR",
    "MAX_THREADS_PER_BLOCK",
    "MAX_THREADS_PER_MULTIPROCESSOR",
    "MAX_REGISTERS_PER_BLOCK",
    "MAX_REGISTERS_PER_MULTIPROCESSOR",
    "MAX_SHARED_MEMORY_PER_BLOCK",
    "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR",
    "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN",
    "RESERVED_SHARED_MEMORY_PER_BLOCK",
)


@pytest.fixture(scope="module")
def calculator(tmp_path_factory):
    library = tmp_path_factory.mktemp("occupancy") / "calculator.so"
    includes = [f"-I{folder}/include" for folder in _compile.wheel_folders()]
    command = ["g++", "-shared", "-fPIC", *includes, "-x", "c++", "-", "-o", library]
    subprocess.run(command, input=SOURCE, text=True, check=True)
    return ctypes.CDLL(str(library)).blocks


@pytest.mark.parametrize("name", [name for name in PROFILE_NAMES if profile_named(name).architecture >= 30])
def test_occupancy_is_the_calculators(calculator, name):
    profile = profile_named(name)
    card = (ctypes.c_int * len(CARD))(*(profile[attribute] for attribute in CARD))
    cases = itertools.product(
        (1, 33, 96, 160, 512, 800, 1024, 1025),
        (0, 24, 33, 65, 128, 255),
        (0, 1, 257, 3000, 7169, 16384, 33000, 49152, profile["MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"]),
        (-1, 0, 5, 10, 25, 50, 70, 100),
        (0, 2, 3, 16),
    )
    assert [case for case in cases if occupancy(profile, *case).blocks != calculator(card, *case)][:5] == []
