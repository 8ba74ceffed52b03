import json
import signal
from pathlib import Path

import pytest
from support.native import nvcc, run_alone

SOURCE = Path(__file__).with_name("features.cu")


def line_of(text):
    return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


STORE_LINE = line_of("// the store")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("native") / "features"
    nvcc("-w", "--default-stream", "per-thread", SOURCE, "-o", path)
    return path


@pytest.mark.parametrize(
    ("part", "output"),
    [
        ("managed", "110 202 404\n"),
        ("reset", "112\n112\n"),
        ("advice", "cudaSuccess\n1 -1\n"),
        ("printf", "before\ndevice 0\ndevice 1\nafter\n"),
        ("per_thread", "cudaSuccess\n"),
        ("overflow", "cudaSuccess\n"),
    ],
)
def test_output(program, part, output):
    ran = run_alone(program, part)
    assert (ran.stdout, ran.stderr, ran.returncode) == (output, "", 0)


def test_output_that_a_gpu_can_lose_goes_to_stderr(program):
    ran = run_alone(program, "no_wait")
    assert ran.stdout == ""
    assert ran.stderr.endswith("a GPU can lose this printf output:\ndevice 0\n")


def test_a_failed_assertion_has_the_gpus_text(program):
    ran = run_alone(program, "assert", "7")
    assert (ran.stdout, ran.returncode) == ("cudaErrorAssert\n", 7)
    assert "void insist(int): block: [0,0,0], thread: [3,0,0] Assertion `threadIdx.x < limit` failed." in ran.stderr


def test_a_fault_is_explained_once_at_its_line(program):
    ran = run_alone(program, "wild")
    assert ran.stdout == "cudaErrorIllegalAddress\n" * 2
    assert "in kernel store," in ran.stderr
    assert ran.stderr.count(f"features.cu:{STORE_LINE}: out[index] = value;") == 1


def test_a_missing_function_links_and_says_its_name_once(program):
    ran = run_alone(program, "unimplemented")
    assert ran.stdout == "cudaErrorNotSupported\n" * 2
    assert ran.stderr.count("cudaDestroyExternalMemory") == 1


def test_the_runtime_finds_the_drivers_entry_points(program):
    ran = run_alone(program, "entry_point")
    assert (ran.stdout, ran.stderr) == ("cudaSuccess\n0 0\n", "")


def test_an_output_cannot_be_in_device_memory(program):
    ran = run_alone(program, "nested")
    assert ran.stdout == "cudaErrorInvalidValue\n"
    assert "devPtr would be written to the 8-byte device allocation" in ran.stderr


def test_the_leak_sanitizer_reports_only_the_programs_own_leaks(tmp_path):
    (tmp_path / "leak.cu").write_text("""
        __global__ void kernel() {}
        int main(int count, char **) {
            kernel<<<64, 1>>>();
            cudaLaunchHostFunc(0, [](void *) {}, nullptr);
            for (int i = 1; i < count; ++i) new char[1000];
            return cudaDeviceSynchronize();
        }""")
    nvcc("-Xcompiler=-fsanitize=address", "leak.cu", "-o", "leak", cwd=tmp_path)
    clean = run_alone(tmp_path / "leak")
    assert (clean.returncode, clean.stderr) == (0, "")
    assert "1000 byte(s) leaked in 1 allocation(s)" in run_alone(tmp_path / "leak", "once").stderr


def test_a_forked_child_is_refused_as_on_a_gpu(program):
    ran = run_alone(program, "fork")
    assert ran.stdout == "cudaErrorInitializationError\ncudaSuccess\n"
    assert "forked" in ran.stderr


def test_a_bad_setting_is_named(program):
    ran = run_alone(program, "name", FAKECUDA_DEVICE="abacus")
    assert ran.stdout.startswith("cudaErrorInitializationError")
    assert "FAKECUDA_DEVICE 'abacus'" in ran.stderr


def test_run_applies_its_options(program, run_fakecuda):
    assert run_fakecuda("run", "--device", "t4", program, "name").stdout == "cudaSuccess\nTesla T4\n"


def test_check_points_at_the_line_and_fails_the_program(program, run_fakecuda, tmp_path):
    ran = run_fakecuda("run", "--check", "--report", "report.json", program, "overflow")
    assert (ran.stdout, ran.returncode) == ("cudaSuccess\n", 1)
    assert "kernel store writes 4 bytes past the end" in ran.stderr
    assert f"features.cu:{STORE_LINE}" in ran.stderr
    (finding,) = json.loads((tmp_path / "report.json").read_text())["findings"]
    assert finding["kind"] == "out-of-bounds"
    store, *on_the_host = [(line["file"], line["line"]) for line in finding["locations"] + finding["related"]]
    assert store == (str(SOURCE), STORE_LINE)
    assert set(on_the_host) == {(str(SOURCE), line_of(text)) for text in ("// the allocation", "(memory, 4, 1)")}


def test_host_code_that_reads_device_memory_crashes_as_beside_a_gpu(program, protection_keys):
    ran = run_alone(program, "dereference", **protection_keys)
    assert ran.returncode == -signal.SIGSEGV
    assert "host code has touched the 16-byte device allocation" in ran.stderr
    assert f"features.cu:{line_of('// the host')}" in ran.stderr


def test_a_library_shares_memory_and_streams_with_pycuda(tmp_path, run_script):
    (tmp_path / "scale.cu").write_text("""
        __global__ void kernel(float *values, float factor) { values[threadIdx.x] *= factor; }
        extern "C" int scale(float *values, int count, float factor, cudaStream_t stream) {
            cudaSetDevice(0);
            kernel<<<1, count, 0, stream>>>(values, factor);
            return cudaGetLastError();
        }""")
    nvcc("-shared", "-Xcompiler", "-fPIC", "scale.cu", "-o", "libscale.so", cwd=tmp_path)
    ran = run_script(
        """
        import ctypes, _ctypes, numpy as np, pycuda.autoinit, pycuda.driver as cuda
        from pycuda import gpuarray

        values, stream = gpuarray.to_gpu(np.arange(4, dtype=np.float32)), cuda.Stream()
        for load in (ctypes.CDLL, ctypes.PyDLL):  # the second keeps the GIL, as an extension module does
            library = load("./libscale.so")
            pointer, handle = ctypes.c_void_p(values.ptr), ctypes.c_void_p(stream.handle)
            print(library.scale(pointer, 4, ctypes.c_float(2), handle), values.get_async(stream))
            _ctypes.dlclose(library._handle)
        """,
        env={"FAKECUDA_SCHEDULE": "late"},
    )
    assert (ran.stdout, ran.stderr) == ("0 [0. 2. 4. 6.]\n0 [ 0.  4.  8. 12.]\n", "")


def test_python_finds_the_library_by_name_under_run(run_fakecuda):
    code = "import ctypes as c; n = c.c_int(); print(c.CDLL('libcudart.so.13').cudaGetDeviceCount(c.byref(n)), n.value)"
    assert run_fakecuda("run", "--devices", "3", "-c", code).stdout == "0 3\n"


def test_profile_is_written_at_exit_with_the_line_of_the_launch(program, run_fakecuda, tmp_path):
    assert run_fakecuda("run", "--profile", "profile.json", program, "printf").returncode == 0
    text = (tmp_path / "profile.json").read_text()
    assert [launch["kernel"] for launch in json.loads(text)["launches"]] == ["greet"]
    assert f"features.cu:{line_of('greet<<<1, 2>>>')}" in text
