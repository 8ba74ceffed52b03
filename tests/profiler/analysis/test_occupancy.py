import re

import pycuda.driver as cuda
import pytest
from pycuda.compiler import SourceModule, compile

import fakecuda

HUNGRY = """
__global__ void hungry(float *out) {
    volatile float *values = out;
    float held[100];
    for (int i = 0; i < 100; i++) held[i] = values[i];
    for (int i = 0; i < 100; i++) values[i] = held[99 - i];
}"""


def occupancy_of(module, out):
    with fakecuda.profile() as profile:
        module.get_function("hungry")(out, block=(256, 1, 1))
    return profile.launches[0].occupancy


@pytest.mark.parametrize(
    ("device", "threads", "shared", "expected"),
    [
        ("h100", 256, 0, (1, 8, "threads")),
        ("h100", 32, 0, (0.5, 32, "blocks")),
        ("h100", 768, 0, (0.75, 2, "threads")),
        ("h100", 128, 40 << 10, (5 / 16, 5, "shared memory")),
        ("t4", 128, 40 << 10, (1 / 8, 1, "shared memory")),
        ("rtx4090", 1024, 0, (2 / 3, 1, "threads")),
    ],
)
def test_the_limit_is_named(kernels_on, device, threads, shared, expected):
    occupancy = kernels_on(device).counted("strided", 1, threads=threads, shared=shared).occupancy
    assert (occupancy.share, occupancy.blocks, occupancy.limited_by) == expected


def test_registers_are_those_of_ptxas(kernels):
    with pytest.warns(UserWarning, match="registers") as said:
        module = SourceModule(HUNGRY, options=["-Xptxas=-v"], cache_dir=False)
    registers = int(re.search(r"Used (\d+) registers", str(said[0].message))[1])
    occupancy = occupancy_of(module, kernels.out)
    assert 100 < registers <= 128
    assert (occupancy.registers, occupancy.registers_are_estimated) == (registers, False)
    assert (occupancy.share, occupancy.limited_by) == (0.25, "registers")


def test_registers_of_plain_ptx_are_counted_by_ptxas(kernels):
    occupancy = occupancy_of(cuda.module_from_buffer(compile(HUNGRY, target="ptx")), kernels.out)
    assert occupancy.registers > 64 and not occupancy.registers_are_estimated
