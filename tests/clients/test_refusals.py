"""Clients that are to see no GPU. The large ones are mocks, which ask for it as the real ones do."""

import subprocess

import pytest

PROBE = b"""
#include <dlfcn.h>
int probe(const char *library, const char *name) {
    int count, (*function)(int *) = dlsym(dlopen(library, RTLD_NOW), name);
    return function(name[2] == 'I' ? 0 : &count);
}"""

START_DRIVER = "from cuda.bindings import driver; assert not driver.cuInit(0)[0]; print('found')"


def write_package(folder, **modules):
    folder.mkdir(parents=True)
    for name, text in {"__init__": "", **modules}.items():
        (folder / f"{name}.py").write_text(text)


def test_native_code_of_an_unserved_package_finds_no_device_beside_a_served_one(run_fakecuda, tmp_path):
    for name in ("warp", "other"):
        write_package(tmp_path / name, __init__="import ctypes; probe = ctypes.CDLL(f'{__path__[0]}/core.so').probe")
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / name / "core.so", "-ldl"], input=PROBE, check=True
        )
    script = f"""{START_DRIVER}; import warp, other
for package in warp, other:
    print(package.probe(b"libcuda.so.1", b"cuInit"), package.probe(b"libcudart.so.13", b"cudaGetDeviceCount"))"""
    done = run_fakecuda("run", "-c", script)
    assert done.stdout.splitlines() == ["found", "100 100", "0 0"], done.stderr


def test_a_pytorch_that_lacks_what_the_adapter_uses_stays_on_the_cpu(run_script, tmp_path):
    write_package(
        tmp_path / "torch",
        __init__="from torch import _C, cuda, version; __version__ = '9.0'",
        version="cuda = '13.0'",
        _C="_cuda_getDeviceCount = _cuda_init = lambda: 1",
        cuda="_device_count_nvml = lambda: 1",
    )
    done = run_script(
        "import torch; print(torch._C._cuda_getDeviceCount(), torch.cuda._device_count_nvml()); torch._C._cuda_init()"
    )
    assert done.stdout == "0 0\n"
    assert "RuntimeError: fakecuda: PyTorch 9.0 sees no GPU, since it lacks torch._C.Disable" in done.stderr


@pytest.mark.parametrize(("cuda", "advice"), [(None, "built without CUDA"), ("11.8", "built for CUDA 11.8")])
def test_another_build_of_pytorch_gets_one_line(cuda, advice, run_script, tmp_path):
    write_package(
        tmp_path / "torch", __init__="from torch import _C, cuda, version", version=f"{cuda = }", _C="", cuda=""
    )
    done = run_script("import torch")
    (line,) = done.stderr.splitlines()
    assert not done.returncode and advice in line and "pip install" in line


def test_a_pytorch_that_was_imported_first_stays_on_the_cpu(run_python, tmp_path):
    parts = {"version": "cuda = '13.0'", "_C": "", "cuda": ""}
    write_package(tmp_path / "torch", __init__="from torch import _C, cuda, version", **parts)
    done = run_python("-c", "import torch, fakecuda; fakecuda.install(); print(torch._C._cuda_getDeviceCount())")
    assert done.stdout == "0\n" and "Call fakecuda.install() before that import" in done.stderr


def test_an_unknown_triton_has_no_active_driver(run_script, tmp_path):
    (tmp_path / "triton-4.0.dist-info").mkdir()
    (tmp_path / "triton-4.0.dist-info/METADATA").write_text("Name: triton\nVersion: 4.0")
    write_package(tmp_path / "triton")
    write_package(tmp_path / "triton/backends/nvidia", driver="class CudaDriver: is_active = lambda: True")
    done = run_script("from triton.backends.nvidia.driver import CudaDriver as D; print(D.is_active(), D.is_active())")
    assert done.stdout == "False False\n"
    assert done.stderr.count("since triton is 4.0: pip install 'triton>=3.6,<3.9'") == 1


def test_a_client_that_is_turned_off_finds_no_driver(run_fakecuda):
    done = run_fakecuda("run", "--clients-off", "numba,cuda.bindings", "-c", START_DRIVER)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.count("fakecuda: cuda.bindings sees no GPU, since FAKECUDA_CLIENTS_OFF turns it off") == 1


def test_an_unknown_version_finds_no_driver_and_info_says_why(run_fakecuda, tmp_path):
    (tmp_path / "cuda_bindings-14.0.dist-info").mkdir()
    (tmp_path / "cuda_bindings-14.0.dist-info/METADATA").write_text("Name: cuda-bindings\nVersion: 14.0")
    reason = "cuda.bindings sees no GPU, since cuda-bindings is 14.0: pip install 'cuda-bindings>=13,<14'"
    done = run_fakecuda("run", "-c", START_DRIVER)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"fakecuda: {reason}" in done.stderr
    rows = dict(map(str.strip, line.split(":", 1)) for line in run_fakecuda("info").stdout.splitlines() if ":" in line)
    assert rows["cuda.bindings 14.0"] == reason
    assert [state for name, state in rows.items() if name.startswith("pynvml")] == ["runs on fakecuda"]


def test_a_misspelt_client_is_an_error(run_fakecuda):
    assert "expected some of numba, cuda.bindings" in run_fakecuda("run", "--clients-off", "numbs", "-c", "").stderr
