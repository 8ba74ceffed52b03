"""Shortcuts are stream work, and leave memory that they cannot vouch for to the kernel."""

import tracemalloc

import numpy as np
import pycuda.driver as cuda
import pytest
from pycuda import gpuarray

PROLOGUE = """
import numpy as np
import pycuda.autoinit
import pycuda.driver as cuda
from pycuda import gpuarray
"""


def test_they_run_in_stream_order(run_script):
    script = """
y, stream = gpuarray.zeros(4, np.float32), cuda.Stream(1)  # non-blocking
cuda.Context.synchronize()
y.fill(5, stream)
before = y.get()
stream.synchronize()
print(before, y.get())
"""
    assert run_script(PROLOGUE + script, env={"FAKECUDA_SCHEDULE": "late"}).stdout == "[0. 0. 0. 0.] [5. 5. 5. 5.]\n"


@pytest.mark.parametrize(
    ("array", "message"),
    [
        ("gpuarray.GPUArray(8, 'f4', gpudata=16)", "an illegal memory access"),
        ("gpuarray.GPUArray(1 << 26, 'f4', gpudata=cuda.mem_alloc(16))", "an illegal memory access"),
        ("gpuarray.GPUArray(2, 'f4', gpudata=int(memory := cuda.mem_alloc(16)) + 1)", "misaligned address"),
    ],
)
@pytest.mark.parametrize("use", ["x.fill(1)", "gpuarray.sum(x)"])
def test_bad_memory_gives_the_kernels_fault(array, message, use, run_script):
    done = run_script(f"{PROLOGUE}x = {array}\nresult = {use}\ncuda.Context.synchronize()")
    assert done.returncode == 1
    assert f"LogicError: cuCtxSynchronize failed: {message}" in done.stderr


def test_a_failed_context_refuses_them(run_script):
    script = """
x = gpuarray.zeros(4)
gpuarray.GPUArray(8, 'f4', gpudata=16).fill(0)
for action in cuda.Context.synchronize, lambda: x.fill(1):
    try:
        action()
    except cuda.LogicError as error:
        print(str(error).partition(":")[0])
"""
    assert run_script(PROLOGUE + script).stdout == "cuCtxSynchronize failed\ncuFuncSetBlockShape failed\n"


def test_arithmetic_loads_no_compiler_and_ignores_numpys_error_state(run_script, tmp_path):
    script = """
np.seterr(all="raise")
x = gpuarray.arange(4, dtype=np.float32)
print(gpuarray.sum(2 * x + 1).get(), (x / x).get(), "libnvrtc" in open("/proc/self/maps").read())
"""
    done = run_script(PROLOGUE + script, env={"FAKECUDA_CACHE_DIR": str(tmp_path / "cache")})
    assert done.stdout == "16.0 [nan  1.  1.  1.] False\n"


@pytest.mark.parametrize(
    ("statement", "launches"),
    [
        ("x[1:].__iadd__(x[:-1])", 1),
        ("x.__imul__(x[3])", 1),
        ("x.__iadd__(x)", 0),
        ("x[:4].__iadd__(x[4:])", 0),
    ],
)
def test_operands_that_race_go_to_the_kernel(statement, launches, fresh_context, monkeypatch):
    x, launched = gpuarray.ones(8, np.float32), []
    monkeypatch.setattr(cuda.Function, "prepared_async_call", lambda *arguments: launched.append(arguments))
    eval(statement, {"x": x})
    assert len(launched) == launches


@pytest.mark.parametrize(
    "expression",
    [
        "x > 0.5",
        "x / x",
        "x.mul_add(2, x, 3)",
        "g.where(x, x, x)",
        "g.dot(x, x)",
        "g.sum(x, np.float64)",
        "g.any(x)",
        "x.reverse()",
        "g.arange(x.size, dtype=np.float32)",
    ],
)
def test_they_need_no_array_beside_the_result(expression, fresh_context):
    x = gpuarray.ones(20_000_000, np.uint8)
    cuda.Context.synchronize()
    tracemalloc.start()  # which sees NumPy's arrays, and not device memory
    try:
        eval(expression, {"x": x, "g": gpuarray, "np": np})
        cuda.Context.synchronize()
        assert tracemalloc.get_traced_memory()[1] < x.size / 4
    finally:
        tracemalloc.stop()
