import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.native import run_alone

import fakecuda
from fakecuda._native import installation, nvcc, toolkit
from fakecuda._native.errors import NativeError

PROJECT = Path(__file__).with_name("project")
SQUARES = "2 5 10: no error\n"


def call(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "nvlink warning" not in done.stdout + done.stderr, done.stdout + done.stderr


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_a_makefile_with_separate_compilation(tmp_path):
    folder = shutil.copytree(PROJECT, tmp_path / "a projéct")
    call("make", "-C", folder, f"NVCC={shlex.quote(sys.executable)} -m fakecuda nvcc")
    assert run_alone(folder / "program").stdout == SQUARES


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_a_cmake_project(tmp_path, run_fakecuda):
    root = run_fakecuda("toolkit").stdout.strip()
    call("cmake", "-S", PROJECT, "-B", tmp_path, f"-DCMAKE_CUDA_COMPILER={root}/bin/nvcc")
    call("cmake", "--build", tmp_path)
    assert run_alone(tmp_path / "program").stdout == SQUARES


@pytest.mark.parametrize(
    ("given", "versions"),
    [
        ("", []),
        ("-arch sm_86", ["86"]),
        ("-arch=compute_90a -code=sm_90a", ["90a"]),
        ("--gpu-architecture=native", ["90"]),
        ("-arch=sm_35", ["75"]),
        ("-arch=sm_120", ["90"]),
        ("-arch=all-major", ["75", "80", "90"]),
        ("-gencode arch=compute_52,code=sm_52 --generate-code=arch=compute_80,code=[sm_80,lto_80] -dlto", ["80"]),
        ("-Xcompiler -arch=sm_80", []),
    ],
)
def test_every_build_keeps_ptx_that_runs(given, versions):
    command, _ = nvcc.invocation(given.split())
    kept = [f"-gencode=arch=compute_{number},code=[sm_{number},compute_{number}]" for number in versions]
    assert [word for word in command if "compute_" in word or "lto" in word] == kept


@pytest.mark.parametrize(
    ("device", "given", "version"),
    [
        ("h100", "75 80 90 120", "90"),
        ("h100", "80 90 90a", "90a"),
        ("rtx4090", "75 86 90", "86"),
        ("t4", "80 90", "80"),
    ],
)
def test_one_architecture_of_a_fixed_list(device, given, version):
    options = [f"-gencode=arch=compute_{number},code=sm_{number}" for number in given.split()]
    with fakecuda.configure(device=device, one_arch=True):
        command, _ = nvcc.invocation(options)
    kept = f"-gencode=arch=compute_{version},code=[sm_{version},compute_{version}]"
    assert [word for word in command if "compute_" in word] == [kept]


@pytest.mark.parametrize(("option", "name"), [("-l m,nccl_static", "NCCL"), ("--library=cudnn", "cuDNN")])
def test_missing_libraries_are_refused_by_name(option, name):
    with pytest.raises(NativeError, match=name):
        nvcc.invocation(["program.cu", *option.split()])


def test_an_options_file_is_read_too(tmp_path):
    (tmp_path / "flags").write_text('-I"a b"\n-gencode arch=compute_80,code=sm_80')
    command, _ = nvcc.invocation(["--options-file", str(tmp_path / "flags")])
    assert command[-2:] == ["-gencode=arch=compute_80,code=[sm_80,compute_80]", "-Ia b"]


def test_a_missing_library_is_named_at_its_header(tmp_path, run_fakecuda):
    (tmp_path / "uses.cpp").write_text("#include <nvjpeg.h>\n")
    built = run_fakecuda("nvcc", "-c", "uses.cpp")
    assert built.returncode and "fakecuda does not provide nvJPEG" in built.stderr


@pytest.mark.parametrize(
    ("module", "function", "advice"),
    [
        (toolkit, "wheel_file", r"pip install 'fakecuda\[nvcc\]'"),
        (shutil, "which", r"apt install g\+\+"),
        (installation, "find_libpython", "apt install libpython3"),
    ],
)
def test_says_what_to_install(monkeypatch, module, function, advice):
    monkeypatch.setattr(module, function, lambda *arguments: None)
    with pytest.raises(NativeError, match=advice):
        nvcc.invocation(["program.cu"])


@pytest.mark.parametrize("step", ["--fatbin", "-c", "--shared"])
def test_only_a_program_needs_libpython(monkeypatch, step):
    monkeypatch.setattr(installation, "find_libpython", lambda: None)
    command, _ = nvcc.invocation([step, "kernels.cu"])
    assert command[-2:] == [step, "kernels.cu"]


def test_the_toolkit_has_the_device_query(run_fakecuda):
    root = run_fakecuda("toolkit").stdout.strip()
    assert run_alone(f"{root}/bin/__nvcc_device_query", FAKECUDA_DEVICE="a100").stdout == "80"


TEMPLATES = """\
template <class T> __global__ void fill(T *out) { out[threadIdx.x] = 1; }
namespace deep { template <int N> static __global__ void fill(int *out) { out[threadIdx.x] = N; } }
__global__ void plain(int *out) { out[threadIdx.x] = 2; }
template <class T> void launch(T *out) {
    fill<T><<<1, 2>>>(out);  // launch
}
int main() {
    int *out;
    cudaMalloc(&out, sizeof(int));
    launch(out);
    deep::fill<3><<<1, 2>>>(out);  // launch
    plain<<<1, 2>>>(out);  // launch
    return cudaDeviceSynchronize();
}
"""


@pytest.mark.parametrize("flag", ["-O0", "-O3", "-g"])
def test_a_templates_launch_is_named_at_its_brackets(flag, tmp_path, run_fakecuda):
    (tmp_path / "a.cu").write_text(TEMPLATES)
    run_fakecuda("run", "--check", "--report", "r.json", "a.cu", env={"NVCC_APPEND_FLAGS": flag})
    findings = json.loads((tmp_path / "r.json").read_text())["findings"]
    named = [line["line"] for each in findings for line in each["locations"] if line["note"].startswith("launched")]
    assert named == [number for number, line in enumerate(TEMPLATES.splitlines(), 1) if "// launch" in line]
