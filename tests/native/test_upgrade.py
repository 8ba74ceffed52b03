"""What programs built by release 0.1 ask of an installation. Nothing that is spelt out here may ever change."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.native import nvcc, run_alone

import fakecuda
from fakecuda._compile import wheel_file, wheel_folders
from fakecuda._native import installation

NATIVE = Path(installation.library_path()).parents[2] / "_native"
SOURCE = """
#include <cstdio>
__global__ void greet() { printf("hello\\n"); }
extern "C" int run() { greet<<<1, 1>>>(); return cudaDeviceSynchronize(); }
int main() { return run(); }
"""
USE_PYTHON = """
extern "C" void fakecudaUsePython(const char *);
asm(".symver fakecudaUsePython, fakecudaUsePython@libcudart.so.13");
__attribute__((constructor(101))) static void use_python() {{ fakecudaUsePython(R"({})"); }}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With the libraries of that release's toolkit, which stays in the cache and in CMake's build folders."""
    folder = tmp_path_factory.mktemp("released")
    sites = [Path(fakecuda.__file__).parents[1], *(Path(wheel).parents[1] for wheel in wheel_folders())]
    python = "\n".join(map(str, [installation.find_libpython(), sys.executable, *sites]))
    (folder / "use_python.cc").write_text(USE_PYTHON.format(python))
    subprocess.run(["g++", "-c", "-fPIC", "use_python.cc"], cwd=folder, check=True)
    (folder / "lib64").mkdir()
    (folder / "lib64/libcudart.so").write_text(f'INPUT("{folder}/use_python.o" "{NATIVE}/by_path/libcudart.so.13")')
    (folder / "lib64/libcudart.so.13").symlink_to(NATIVE / "by_name/libcudart.so.13")
    (folder / "hello.cu").write_text(SOURCE)
    nvcc("-c", "-Xcompiler=-fPIC", "hello.cu", cwd=folder)
    return folder


def link(folder, *options):
    subprocess.run(["g++", "hello.o", "-Llib64", *options, "-o", "linked"], cwd=folder, check=True)
    return folder / "linked"


def test_a_program_that_names_the_library_by_its_path(folder):
    ran = run_alone(link(folder, "-lcudart"))
    assert (ran.stdout, ran.stderr, ran.returncode) == ("hello\n", "", 0)


def test_a_program_that_finds_the_soname_through_the_toolkits_link(folder):
    ran = run_alone(link(folder, "use_python.o", "lib64/libcudart.so.13", f"-Wl,-rpath,{folder}/lib64"))
    assert (ran.stdout, ran.stderr, ran.returncode) == ("hello\n", "", 0)


def test_a_shared_library_in_python(folder):
    code = f"import ctypes; print(ctypes.CDLL({os.fspath(link(folder, '-shared', '-lcudart'))!r}).run())"
    ran = run_alone(sys.executable, "-c", code)
    assert (ran.stdout, ran.stderr) == ("hello\n0\n", "")


@pytest.mark.parametrize("variant", ["by_name", "by_path"])
def test_every_symbol_of_nvidias_library_is_there_in_its_version(variant):
    def symbols(library):
        lines = subprocess.check_output(["objdump", "-T", library], text=True).splitlines()
        return {tuple(line.split()[-2:]) for line in lines if ".text" in line and " DF " in line}

    theirs = symbols(wheel_file("lib/libcudart.so.13"))
    assert len(theirs) > 400
    own = """
        fakecudaUsePython __cudaRegisterTexture __cudaRegisterSurface cudaBindTexture cudaBindTexture2D
        cudaBindTextureToArray cudaBindTextureToMipmappedArray cudaUnbindTexture cudaGetTextureAlignmentOffset
        cudaGetTextureReference cudaBindSurfaceToArray cudaGetSurfaceReference"""
    assert symbols(NATIVE / variant / "libcudart.so.13") == theirs | {("libcudart.so.13", name) for name in own.split()}
