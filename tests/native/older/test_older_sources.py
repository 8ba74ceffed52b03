"""Code for CUDA 12 and older, through nvcc and through the host's compilers."""

import subprocess
import sys
from pathlib import Path

import pytest
from support.native import nvcc, run_alone

import fakecuda
from fakecuda import _compile
from fakecuda._compile import wheel_folders
from fakecuda._native import builds, toolkit
from fakecuda._native.errors import NativeError

SOURCES = Path(__file__).with_name("sources")
HOST_PROGRAM = '#include "calls.h"\nint main(void) { return older_calls(); }\n'


def host_build(compiler, source, program):
    root = toolkit.toolkit_root()
    command = [*compiler.split(), "-", f"-I{root}/include", f"-I{SOURCES}", f"-L{root}/lib64", "-lcudart", "-lcuda"]
    return subprocess.run([*command, "-ldl", "-o", program], input=source, capture_output=True, text=True)


def test_a_books_program_builds_with_one_warning_that_names_the_replacements(tmp_path):
    other_toolkit = f"-I{wheel_folders()[0]}/include"
    options = ["-arch=sm_20", "-std=c++14", "-Werror=all-warnings", other_toolkit, "-lcuda"]
    (warning,) = nvcc(*options, SOURCES / "book.cu", "-o", tmp_path / "book").splitlines()
    for advice in (
        "sm_20 with sm_75",
        "cudaThreadSynchronize with cudaDeviceSynchronize",
        "clockRate with cudaDeviceGetAttribute(cudaDevAttrClockRate)",
        "cudaMemAdvise with the one with a cudaMemLocation",
        "__shfl_xor with __shfl_xor_sync",
        "nvToolsExt.h with nvtx3/nvToolsExt.h",
        "-std=c++17",
    ):
        assert advice in warning
    ran = run_alone(tmp_path / "book")
    assert (ran.stdout, ran.stderr, ran.returncode) == ("992 aaaaaaaa 0\n", "", 0)


def test_host_files_get_the_one_warning_too_and_pass_werror(tmp_path):
    for name in ("main.cpp", "other.c"):
        (tmp_path / name).write_text(HOST_PROGRAM)
        (warning,) = nvcc("-c", name, f"-I{SOURCES}", "-Xcompiler=-Werror", cwd=tmp_path).splitlines()
        assert "cudaThreadSynchronize with cudaDeviceSynchronize" in warning and "references" not in warning
        assert "clockRate with cudaDeviceGetAttribute" in warning and "older cudaGraphGetEdges with" in warning


def test_a_second_try_gets_the_source_on_stdin_and_prints_it_once():
    command = [sys.executable, "-m", "fakecuda", "nvcc", "-x", "cu", "-E", "-"]
    done = subprocess.run(command, input=b"#include <nvToolsExt.h>\nint from_stdin;", capture_output=True, check=True)
    assert done.stdout.count(b"int from_stdin;") == 1 and b"Replace nvToolsExt.h" in done.stderr


def test_kernels_link_with_gcc(tmp_path):
    (tmp_path / "launch.cu").write_text("__global__ void nothing() {}\nint main() { nothing<<<1, 1>>>(); }")
    nvcc("-c", "launch.cu", cwd=tmp_path)
    subprocess.run(["gcc", "launch.o", f"-L{toolkit.toolkit_root()}/lib64", "-lcudart"], cwd=tmp_path, check=True)
    assert run_alone(tmp_path / "a.out").returncode == 0


def test_code_for_cuda_13_keeps_the_names_and_gets_no_warning(tmp_path):
    (tmp_path / "new.cu").write_text("""
        unsigned texture, surface;
        static int cudaThreadSynchronize() { return 0; }
        __device__ int __shfl(int value, int lane) { return __shfl_sync(~0u, value, lane); }
        auto advise = &cudaGraphGetEdges;
        int main() { return cudaThreadSynchronize(); }""")
    assert nvcc("-cuda", "new.cu", cwd=tmp_path) == ""


@pytest.mark.parametrize("compiler", ["gcc -x c -std=c99 -pedantic", "g++ -x c++", "g++ -x c++ -std=c++98"])
def test_host_code_has_them_too(tmp_path, compiler):
    built = host_build(compiler, HOST_PROGRAM, tmp_path / "host")
    assert built.returncode == 0 and "CUDA 13 has removed it: use cudaDeviceSynchronize" in built.stderr, built.stderr
    assert run_alone(tmp_path / "host").returncode == 0


def test_host_code_may_bring_its_own_replacements(tmp_path):
    source = """
        #define cudaThreadExit cudaDeviceReset
        #include <cuda.h>
        #include <cuda_runtime.h>
        static cudaError_t cudaThreadSynchronize() { return cudaSuccess; }
        decltype(cuCtxCreate) *texture;
        int main() { return cudaThreadSynchronize() || cudaThreadExit(); }"""
    built = host_build("g++ -x c++ -Wall -Wextra -pedantic -Werror", source, tmp_path / "host")
    assert built.returncode == 0, built.stderr


def test_a_setting_refuses_them_as_cuda_13_does(tmp_path, capfd):
    (source := tmp_path / "old.cu").write_text("int main() { return cudaThreadSynchronize(); }")
    with fakecuda.configure(cuda13_only=True):
        assert builds.build(["-cuda", str(source), "-o", str(tmp_path / "old.ii")])
        assert 'identifier "cudaThreadSynchronize" is undefined' in capfd.readouterr().err
        with pytest.raises(NativeError, match="does not compile for sm_35"):
            builds.build(["-arch=sm_35", str(source)])
        assert host_build("g++ -x c++", HOST_PROGRAM, tmp_path / "host").returncode
        with pytest.raises(_compile.CompileFailure, match="use __shfl_sync"):
            _compile.compile_source("__global__ void k(int *out) { *out = __shfl(*out, 0); }")


def test_a_source_module_gets_the_standard_that_nvidias_headers_need():
    source = "#include <cuda/std/type_traits>\n__global__ void square(int *z) { *z = cuda::std::is_same_v<int, int>; }"
    image = _compile.compile_source(source, ["-std=c++14"])
    assert image.kernels and "-std=c++17" in image.deprecations[0]
