"""Cubins from NVIDIA's own tools."""

import ctypes
import subprocess
from types import SimpleNamespace

import pytest
from support.fatbins import container, entry
from support.wrappers import Program, compiled, result_of

from fakecuda._compile import MachineCodeError, image_at, read_images, wheel_file
from fakecuda._compile.compilers.in_process import nvrtc
from fakecuda._runtime import CudaError
from fakecuda._runtime.code.images import read_module_images

KERNEL = """
__device__ int twice(int);
__device__ __managed__ int one = 1;
template <int N> __device__ int unused = N;
template <int N> __global__ void generic(int *p) { *p = unused<N>; }
template __global__ void generic<1>(int *);
__constant__ int table[2] = {0, 1};
extern "C" __global__ void run(int *p) { *p = twice(*p) + one + table[*p / 20]; }
"""
FUNCTION = "__device__ int twice(int x) { return 2 * x; }"
WEAK = "inline __device__ __noinline__ int twice(int x) { return x; }"


def real_cubin(source, *options):
    return compiled(source, "CUBIN", "--no-cache", *options, library=nvrtc.functions)


def linked(folder, *cubins):
    for index, cubin in enumerate(cubins):
        (folder / f"{index}.cubin").write_bytes(cubin)
    names = [f"{index}.cubin" for index in range(len(cubins))]
    subprocess.run([wheel_file("bin/nvlink"), "-arch=sm_90", *names, "-o", "out.cubin"], cwd=folder, check=True)
    return (folder / "out.cubin").read_bytes()


@pytest.mark.parametrize("option", ["-lineinfo", "-G"])
def test_one_that_carries_its_ptx_runs(option):
    cubin = real_cubin(KERNEL + FUNCTION, option)
    assert result_of(cubin) == 42 == result_of(container(entry(cubin, 2)))
    assert read_images(cubin)[0].cubin_for == 90
    memory = ctypes.create_string_buffer(cubin + b"junk")
    assert image_at(ctypes.addressof(memory)) == cubin


def test_one_without_is_refused():
    with pytest.raises(MachineCodeError, match=r"does not carry its PTX.*-lineinfo"):
        read_images(real_cubin(KERNEL + FUNCTION))


def test_linked_units_run(tmp_path):
    units = (real_cubin(source, "-rdc=true", "-lineinfo") for source in (KERNEL, FUNCTION))
    assert result_of(linked(tmp_path, *units)) == 42


@pytest.mark.parametrize(
    ("kernel", "options", "message"),
    [
        (KERNEL, [], "no PTX for the unit that defines _Z5twicei"),
        (KERNEL + WEAK, [], "no PTX for the unit that defines _Z5twicei"),
        (KERNEL, ["-lineinfo", "-Xptxas=--fmad=false"], "which of its units may fuse"),
    ],
    ids=["missing", "overriding", "options"],
)
def test_a_unit_that_is_unknown_is_refused(tmp_path, kernel, options, message):
    cubin = linked(tmp_path, real_cubin(kernel, "-rdc=true", "-lineinfo"), real_cubin(FUNCTION, "-rdc=true", *options))
    with pytest.raises(MachineCodeError, match=message):
        read_images(cubin)


@pytest.mark.parametrize("card", [80, 90])
def test_one_for_another_card_is_refused(card):
    program = Program(FUNCTION + KERNEL)
    assert program.compile("-arch=sm_86") == 0
    with pytest.raises(CudaError, match=f"sm_86 does not run on sm_{card}"):
        read_module_images(program.get("CUBIN"), (), SimpleNamespace(architecture=card))
