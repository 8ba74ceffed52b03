"""Programs that link the driver, NVRTC and nvJitLink."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support.native import nvcc, run_alone

from fakecuda._compile import wheel_file, wheel_folders, wheels
from fakecuda._native import absent, errors, installation, toolkit

SOURCE = (Path(__file__).parents[2] / "examples/native/runtime_compilation.cu").read_text()
RIGHT = "0 of 1000 wrong\n"
HAS_LINKER = not errors.missing_wheel("libnvJitLink")
LINKING = """
#include <nvJitLink.h>
static struct Linker {
    nvJitLinkHandle handle;
    Linker() { const char *option = "-arch=sm_90"; if (nvJitLinkCreate(&handle, 1, &option)) abort(); }
    ~Linker() { if (nvJitLinkDestroy(&handle)) abort(); }
} linker;
"""
CMAKE = """
cmake_minimum_required(VERSION 3.18)
project(driver LANGUAGES CXX)
find_package(CUDAToolkit REQUIRED)
add_executable(program main.cpp)
target_link_libraries(program CUDA::cuda_driver CUDA::nvrtc)
foreach(name cublas cublasLt cufft curand cusolver cusparse cufftw nppc nppif npps nvjpeg)
  target_link_libraries(program CUDA::${name} CUDA::${name}_static)
endforeach()
target_link_libraries(program CUDA::culibos CUDA::cupti CUDA::cufft_static_nocallback)
if(TARGET CUDA::nvJitLink)
  target_sources(program PRIVATE linking.cpp)
  target_link_libraries(program CUDA::nvJitLink)
endif()
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With an object of the example."""
    folder = tmp_path_factory.mktemp("driver")
    (folder / "main.cpp").write_text(SOURCE)
    subprocess.run(["g++", "-c", "-g", f"-I{toolkit.toolkit_root()}/include", "main.cpp"], cwd=folder, check=True)
    return folder


def gxx(folder, *arguments):
    subprocess.run(["g++", *map(str, arguments)], cwd=folder, check=True)


def test_nvcc_links_them(folder):
    nvcc("main.o", "-lcuda", "-lnvrtc", "-o", "by_nvcc", cwd=folder)
    assert run_alone(folder / "by_nvcc").stdout == RIGHT


def test_the_host_compiler_links_them_as_makefiles_do(folder):
    lib = toolkit.toolkit_root() / "lib64"
    gxx(folder, "main.o", f"-L{lib}/stubs", f"-L{lib}", "-lcuda", "-lnvrtc", "-o", "by_make")
    assert run_alone(folder / "by_make").stdout == RIGHT


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_cmakes_targets(tmp_path):
    for name, content in {"CMakeLists.txt": CMAKE, "main.cpp": SOURCE, "linking.cpp": LINKING}.items():
        (tmp_path / name).write_text(content)
    for arguments in (["-B", "build", f"-DCUDAToolkit_ROOT={toolkit.toolkit_root()}"], ["--build", "build"]):
        subprocess.run(["cmake", *arguments], cwd=tmp_path, check=True)
    ran = run_alone(tmp_path / "build/program")
    assert (ran.stdout, ran.stderr, ran.returncode) == (RIGHT, "", 0)


@pytest.mark.skipif(not HAS_LINKER, reason="needs nvidia-nvjitlink")
def test_nvjitlink_by_nvidias_header(folder):
    (folder / "linking.cpp").write_text(LINKING)
    nvcc("main.o", "linking.cpp", "-lcuda", "-lnvrtc", "-lnvJitLink", "-o", "linking", cwd=folder)
    ran = run_alone(folder / "linking")
    assert (ran.stdout, ran.stderr, ran.returncode) == (RIGHT, "", 0)


def test_nvjitlink_is_not_offered_without_nvidias(monkeypatch):
    monkeypatch.setattr(wheels, "wheel_file", lambda path: None)
    assert not [path for path in installation.linked_libraries() if "JitLink" in Path(path).name]
    with pytest.raises(errors.NativeError, match="pip install 'nvidia-nvjitlink"):
        errors.refuse_missing_library("nvJitLink", is_linking=True)


@pytest.mark.parametrize("tags", ["--enable-new-dtags", "--disable-new-dtags"])
def test_a_program_built_elsewhere(folder, run_fakecuda, tags):
    """NVIDIA's own NVRTC is on its run path, and nvcc has added a static runtime that it never starts."""
    driver = Path(installation.library_path()).with_name("libcuda.so.1")
    nvrtc = Path(wheel_file("lib/libnvrtc.so.13"))
    libraries = [f"-L{each}/lib" for each in wheel_folders()]
    linking = ["-Xlinker", f"{driver},{nvrtc},{tags},-rpath,{nvrtc.parent}"]
    subprocess.run([wheel_file("bin/nvcc"), "main.o", *libraries, *linking, "-o", "elsewhere"], cwd=folder, check=True)
    ran = run_fakecuda("run", folder / "elsewhere")
    assert (ran.stdout, ran.stderr) == (RIGHT, "")


def test_a_finding_names_the_line_of_the_string(tmp_path, run_fakecuda):
    (tmp_path / "bug.cu").write_text(SOURCE.replace("if (i < count) values[i] *=", "values[i] *="))
    line = SOURCE[: SOURCE.index("values[i] *=")].count("\n") + 1
    ran = run_fakecuda("run", "--check", tmp_path / "bug.cu")
    assert ran.returncode == 1 and f"bug.cu:{line}: block (3, 0, 0)" in ran.stderr, ran.stderr


def test_no_library_that_we_have_is_refused():
    names = {Path(path).name.partition(".")[0].removeprefix("lib") for path in installation.linked_libraries()}
    assert {"cuda", "nvrtc"} <= names and not any(map(absent.title_of, names))
