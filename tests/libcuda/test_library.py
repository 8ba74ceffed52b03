"""libcuda.so.1 as a library: its symbols, its refusals, the end of a process, and the lines that findings name."""

import ctypes
import os
import subprocess

import pytest
from support.native import nvcc, run_alone

from fakecuda._native.installation import library_path
from fakecuda.libcuda._types import types

FOLDER = os.path.dirname(library_path())
PATH = os.path.join(FOLDER, "libcuda.so.1")
START = f"""
import ctypes
cuda = ctypes.CDLL({PATH!r}, ctypes.RTLD_GLOBAL)
context, pointer = ctypes.c_void_p(), ctypes.c_void_p()
assert not (cuda.cuInit(0) or cuda.cuCtxCreate_v2(ctypes.byref(context), 0, 0))
"""


@pytest.mark.parametrize("name", ["libcuda.so.1", "libcuda.so"])
def test_every_version_of_every_function_resolves(name):
    cuda, address = ctypes.CDLL(os.path.join(FOLDER, name)), ctypes.c_void_p()
    assert cuda.fakecudaMarker()
    versions = [(base, *version) for base, each in types.header.versions.items() for version in each]
    assert len(versions) > 637
    for base, since, per_thread, symbol in versions:
        flags = ctypes.c_uint64(2 * per_thread)
        assert not cuda.cuGetProcAddress_v2(base.encode(), ctypes.byref(address), since, flags, None)
        assert address.value and hasattr(cuda, symbol), symbol


def test_a_missing_function_says_its_name_once(run_script):
    done = run_script(START + "print(*(cuda.cuMulticastCreate(None, None) for _ in range(3)), cuda.cuVDPAUGetDevice())")
    assert done.stdout == "801 801 801 801\n"
    assert (done.stderr.count("cuMulticastCreate"), done.stderr.count("cuVDPAUGetDevice")) == (1, 1)


def test_a_function_with_32_bit_addresses_names_its_successor(run_script):
    done = run_script(START + "print(cuda.cuMemAlloc(ctypes.byref(pointer), 4), pointer.value)")
    assert done.stdout == "801 None\n"
    assert "use the symbol cuMemAlloc_v2" in done.stderr


def test_what_crashes_nvidias_library_is_an_error(run_script):
    done = run_script(f"""{START}
flags, stream = ctypes.c_uint64(), ctypes.c_void_p()
print(cuda.cuGetErrorName(0, None), cuda.cuDeviceGetName(ctypes.create_string_buffer(9), 0, 0))
print(cuda.cuGetProcAddress_v2(None, ctypes.byref(pointer), 12000, flags, None))
print(cuda.cuGetProcAddress_v2(b"cuInit", None, 12000, flags, None))
print(cuda.cuStreamCreate(ctypes.byref(stream), 0), cuda.cuStreamDestroy_v2(stream), cuda.cuStreamQuery(stream))
print(cuda.cuCtxDestroy_v2(context), cuda.cuCtxPushCurrent_v2(context))
""")
    assert done.stdout.split() == ["1", "1", "1", "1", "0", "0", "400", "0", "201"]


@pytest.mark.parametrize(("asker", "mentions"), [("libmath.so", 1), ("libnvrtc.so.99", 0)])
def test_a_private_table_is_refused_and_its_asker_named(run_script, tmp_path, asker, mentions):
    source = """
        int cuGetExportTable(void **, void *);
        int ask(void) { char id[16] = {0}; void *table = id; return cuGetExportTable(&table, id) + !!table; }
    """
    subprocess.run(["gcc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / asker], input=source, text=True, check=True)
    done = run_script(START + f"asker = ctypes.CDLL({str(tmp_path / asker)!r}); print(asker.ask(), asker.ask())")
    assert done.stdout == "801 801\n"
    assert (done.stderr.count(asker), len(done.stderr.splitlines())) == (mentions, mentions)


def test_python_can_give_things_back_while_it_ends(run_script):
    done = run_script(f"""
import atexit, os
atexit.register(lambda: print(cuda.cuMemFree_v2(pointer), flush=True))  # it runs after the runtime's own
{START}
cuda.cuMemAlloc_v2(ctypes.byref(pointer), ctypes.c_size_t(4))

class Owner:
    def __del__(self, cuda=cuda, context=context, text=ctypes.c_char_p(), byref=ctypes.byref, write=os.write):
        statuses = cuda.cuCtxDestroy_v2(context), cuda.cuGetErrorName(cuda.cuInit(0), byref(text))
        write(1, b"%d %d " % statuses + text.value)

owner = Owner()
""")
    assert (done.stdout, done.stderr) == ("0\n0 0 CUDA_ERROR_DEINITIALIZED", "")


PROGRAM = r"""
#include <cuda.h>
#include <cstdio>

struct Owner {
    CUdeviceptr memory;
    CUstream stream;
    ~Owner() { printf("%d %d\n", cuMemFree(memory), cuStreamDestroy(stream)); }
} owner;

__global__ void fill(int *x) { x[threadIdx.x] = 1; }

int main() {
    CUfunction function;
    cudaGetFuncBySymbol(&function, (void *)fill);
    cuStreamCreate(&owner.stream, 0);
    cuMemAlloc(&owner.memory, 31 * sizeof(int));
    void *arguments[] = {&owner.memory};
    cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, owner.stream, arguments, nullptr);
    return cuCtxSynchronize();
}
"""


def line_of(text):
    return f"main.cu:{PROGRAM[: PROGRAM.index(text)].count(chr(10)) + 1}"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    (folder / "main.cu").write_text(PROGRAM)
    nvcc("main.cu", "-lcuda", "-o", "main", cwd=folder)
    return folder / "main"


def test_a_global_can_give_things_back_after_the_runtime_has_ended(program):
    ran = run_alone(program)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "0 0\n", "")


def test_a_finding_names_the_lines_of_the_drivers_calls(program):
    ran = run_alone(program, FAKECUDA_CHECK="1", PATH=os.environ["PATH"])
    assert ran.returncode
    assert all(line_of(text) in ran.stderr for text in ("x[threadIdx", "cuMemAlloc", "cuLaunchKernel")), ran.stderr


def test_a_profile_names_the_line_of_the_launch(program, tmp_path):
    ran = run_alone(program, FAKECUDA_PROFILE=str(tmp_path / "profile.json"), PATH=os.environ["PATH"])
    assert line_of("cuLaunchKernel") in (tmp_path / "profile.json").read_text(), ran.stderr
