"""`fakecuda run`, on sources and on programs that NVIDIA's own tools linked."""

import subprocess
from pathlib import Path

import pytest
from support.native import nvcc

from fakecuda._compile import wheel_file

SOURCE = """
#include <cstdio>
__global__ void greet() { printf("hello\\n"); }
int main() { greet<<<1, 1>>>(); return cudaDeviceSynchronize(); }
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("elsewhere")
    (folder / "hello.cu").write_text(SOURCE)
    nvcc("-c", "hello.cu", cwd=folder)
    return folder


def link(folder, *inputs):
    subprocess.run(["g++", *inputs, "-o", "program"], cwd=folder, check=True)
    return folder / "program"


def stub_library(folder, soname):
    subprocess.run(
        ["g++", "-shared", "-x", "c++", "/dev/null", f"-Wl,-soname,{soname}", "-o", folder / soname], check=True
    )
    return "-Wl,--no-as-needed", folder / soname


@pytest.mark.parametrize("tags", ["--enable-new-dtags", "--disable-new-dtags"])
def test_runs_a_program_whose_run_path_has_nvidias_library(folder, run_fakecuda, tags):
    library = Path(wheel_file("lib/libcudart.so.13"))
    ran = run_fakecuda("run", link(folder, "hello.o", library, f"-Wl,{tags},-rpath,{library.parent}"))
    assert (ran.stdout, ran.returncode) == ("hello\n", 0)


def test_refuses_a_static_runtime(folder, run_fakecuda):
    ran = run_fakecuda("run", link(folder, "hello.o", wheel_file("lib/libcudart_static.a"), "-ldl", "-lrt", "-pthread"))
    assert ran.returncode == 2 and "linked statically" in ran.stderr and "-cudart shared" in ran.stderr


@pytest.mark.parametrize(("soname", "message"), [("libcudart.so.11", "another major"), ("libcudnn.so.9", "cuDNN")])
def test_refuses_what_it_cannot_provide(folder, run_fakecuda, soname, message):
    program = link(folder, "hello.o", wheel_file("lib/libcudart.so.13"), *stub_library(folder, soname))
    ran = run_fakecuda("run", program)
    assert ran.returncode == 2 and message in ran.stderr


def test_refuses_machine_code_alone(folder, run_fakecuda):
    command = [wheel_file("bin/nvcc"), "-gencode", "arch=compute_90,code=sm_90", "-c", "hello.cu", "-o", "machine.o"]
    subprocess.run(command, cwd=folder, check=True)
    ran = run_fakecuda("run", link(folder, "machine.o", wheel_file("lib/libcudart.so.13")))
    assert ran.returncode == 2 and "no PTX" in ran.stderr and "code=compute_90" in ran.stderr


def test_builds_and_runs_a_source_with_its_arguments(tmp_path, run_fakecuda):
    (tmp_path / "echo.cu").write_text("""
        #include <cstdio>
        template <class Action> __global__ void apply(Action action) { action(); }
        int main(int count, char **arguments) {
            apply<<<1, 1>>>([=] __device__() { printf("%d arguments\\n", count); });
            cudaDeviceSynchronize();
            return puts(arguments[1]), 5;
        }""")
    ran = run_fakecuda("run", "echo.cu", "--check")
    assert (ran.stdout, ran.returncode) == ("2 arguments\n--check\n", 5)
    assert [path.name for path in tmp_path.iterdir()] == ["echo.cu"]


def test_a_source_that_does_not_compile_shows_why(tmp_path, run_fakecuda):
    (tmp_path / "broken.cu").write_text("int main() { return missing; }")
    ran = run_fakecuda("run", "broken.cu")
    assert ran.returncode and 'broken.cu(1): error: identifier "missing" is undefined' in ran.stderr


MAIN_LEAVES_FIRST = """
#include <cstdio>
#include <pthread.h>
#include <thread>
__global__ void count(int *total) { atomicAdd(total, 1); }
void work() {
    int *total, seen, *host = new int[4096];
    cudaMalloc(&total, sizeof(int)), cudaMemset(total, 0, sizeof(int));
    count<<<4096, 256>>>(total);
    cudaMemcpy(&seen, total, sizeof(int), cudaMemcpyDeviceToHost);
    printf("%d %d\\n", seen, cudaHostRegister(host, 4096 * sizeof(int), 0));
}
int main(int count, char **) {
    if (count > 1) work();
    std::thread([main = pthread_self()] { pthread_join(main, nullptr), work(); }).detach();
    pthread_exit(nullptr);
}
"""


def test_a_main_that_ends_with_pthread_exit(tmp_path, run_fakecuda):
    (tmp_path / "a.cu").write_text(MAIN_LEAVES_FIRST)
    nvcc("a.cu", "-o", "program", cwd=tmp_path)
    for arguments in ([], ["in main too"]):
        ran = run_fakecuda("run", "--threads=4", "./program", *arguments, timeout=100)
        assert (ran.stdout, ran.stderr, ran.returncode) == ("1048576 0\n" * (1 + len(arguments)), "", 0)
    ran = run_fakecuda("run", "--check", "--leaks", "./program", timeout=100)
    assert "a.cu:8: it was allocated here" in ran.stderr
