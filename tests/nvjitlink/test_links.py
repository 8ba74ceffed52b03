import ctypes
import subprocess
from pathlib import Path

import pytest
from support import wrappers as w
from support.native import nvcc
from support.wrappers import Link, compiled, linked, result_of

from fakecuda import _compile
from fakecuda._compile.compilers import in_process
from fakecuda._native.errors import missing_wheel

pytestmark = pytest.mark.skipif(bool(missing_wheel("libnvJitLink")), reason="needs nvidia-nvjitlink")

KERNEL = '__device__ int twice(int); extern __device__ int more; extern "C" __global__ void run(int *p) {\n'
KERNEL += "*p = twice(*p) + more; }"
FUNCTION = "__device__ int more = 2; __device__ int twice(int x) { return 2 * x; }"
FORMS = {"PTX": (w.PTX, "-rdc=true"), "CUBIN": (w.CUBIN, "-rdc=true"), "LTOIR": (w.LTO_IR, "-dlto")}


def unit(source, form, **more):
    kind, option = FORMS[form]
    return kind, compiled(source, form, option, **more)


@pytest.mark.parametrize("function", FORMS)
@pytest.mark.parametrize("kernel", FORMS)
def test_every_mixture_runs(kernel, function):
    options = ["-lto"] * ("LTOIR" in (kernel, function))
    cubin = linked(options, unit(KERNEL, kernel, name="kernel.cu"), unit(FUNCTION, function, name="function.cu"))
    assert result_of(cubin) == 42
    images = _compile.read_images(cubin)
    assert images[0].kernels["run"].registers > 0
    assert KERNEL in [source for image in images for source in image.sources.values()]


def test_lto_ir_overrides_a_weak_function():
    kind, ptx = unit("__device__ int twice(int x) { return x; }", "PTX")
    weak = kind, ptx.replace(b".visible", b".weak")
    assert result_of(linked(["-lto"], unit(KERNEL, "PTX"), weak, unit(FUNCTION, "LTOIR"))) == 42


def test_our_own_images_link():
    images = [_compile.compile_source(source, ["-rdc=true"]) for source in (KERNEL, FUNCTION)]
    assert result_of(linked([], (w.CUBIN, images[0].to_bytes()), (w.ANY, _compile.as_cubin(images[1:])))) == 42


@pytest.mark.parametrize("form", ["PTX", "LTOIR"])
def test_the_device_runtime_is_dropped(form):
    runtime = w.ARCHIVE, Path(_compile.wheel_file("lib/libcudadevrt.a")).read_bytes()
    assert result_of(linked(["-lto"] * (form == "LTOIR"), unit(KERNEL, form), unit(FUNCTION, form), runtime)) == 42


def test_objects_and_archives(tmp_path):
    (tmp_path / "used.cu").write_text(FUNCTION)
    (tmp_path / "unused.cu").write_text("__device__ int missing(); __device__ int other() { return missing(); }")
    nvcc("-dc", "-arch=sm_90", "used.cu", "unused.cu", cwd=tmp_path)
    subprocess.run(["ar", "rc", "both.a", "used.o", "unused.o"], cwd=tmp_path, check=True)
    for kind, name in ((w.OBJECT, "used.o"), (w.ARCHIVE, "both.a")):
        link = Link("-arch=sm_90")
        assert link.add(*unit(KERNEL, "PTX")) == 0
        assert link.library.nvJitLinkAddFile(link.handle, kind, bytes(tmp_path / name)) == 0
        assert link.complete() == 0
        assert result_of(link.get("LinkedCubin")) == 42


def test_linked_ptx_passes_through():
    link = Link("-arch=sm_90", "-lto", "-ptx")
    assert not any([link.add(*unit(KERNEL, "LTOIR")), link.add(*unit(FUNCTION, "LTOIR")), link.complete()])
    assert result_of(link.get("LinkedPtx")) == 42


def test_errors_are_nvidias():
    link = Link("-arch=sm_90")
    assert link.add(*unit(KERNEL, "PTX")) == 0
    assert link.complete() and b"Undefined reference to '_Z5twicei'" in link.get("ErrorLog")
    assert Link("-arch=sm_90").add(w.PTX, b".version 9.0\n.target sm_90\njunk\0") == 4
    assert (Link("-arch=sm_90", "-nothing").status, Link().status) == (1, 2)
    assert link.library.nvJitLinkDestroy(ctypes.byref(link.handle)) == 0 and not link.handle


def test_machine_code_alone_is_refused_in_the_log():
    link = Link("-arch=sm_90")
    cubin = compiled(FUNCTION, "CUBIN", "-rdc=true", "--no-cache", library=in_process.nvrtc.functions)
    assert link.add(w.CUBIN, cubin) and link.complete()
    assert b"input: the module is machine code" in link.get("ErrorLog")


def test_exports_every_documented_function():
    documented = {name for name in w.exports(in_process.nvjitlink.functions._name) if "API" not in name}
    assert len(documented) > 20 and documented <= w.exports(w.ours("libnvJitLink.so.13")._name)
