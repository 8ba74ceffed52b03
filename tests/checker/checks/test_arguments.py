import contextlib

import numpy as np
import pytest
from support.checking import assert_finds, kernel, zeros

import fakecuda
from fakecuda import driver as cuda
from fakecuda import gpuarray

pytestmark = pytest.mark.usefixtures("fresh_context")

i32, i64, f32, f64 = np.int32(1), np.int64(1), np.float32(1), np.float64(1)
PRELUDE = "struct Pair { int a; float b; }; struct Padded { double a; char b; }; struct Spaced { char a; double b; };"


def messages(parameters, *arguments, prepared=None):
    function = kernel(f"{PRELUDE} __global__ void k({parameters}) {{}}")
    with fakecuda.check() as findings, contextlib.suppress(cuda.LaunchError):
        if prepared:
            function.prepare(prepared).prepared_call((1, 1), (1, 1, 1), *arguments)
        else:
            function(*arguments, block=(1, 1, 1))
    assert all(finding.kind == "bad-argument" for finding in findings)
    return [finding.message.removeprefix("kernel k: ") for finding in findings]


@pytest.mark.parametrize(
    ("parameters", "arguments", "message"),
    [
        ("int, int", [i32], "it has 2 parameters, and was given 1 argument"),
        ("int", [i32, i32], "it has 1 parameter, and was given 2 arguments"),
        ("int, int", [i64], "it has 2 parameters, and was given 1 argument"),
        ("", [i32], "it has 0 parameters, and was given 1 argument"),
        ("float", [f64], "argument 1 is a 64-bit float, where the kernel takes a 32-bit float"),
        ("int, double", [i32, f32], "argument 2 is a 32-bit float, where the kernel takes a 64-bit float"),
        ("float", [i32], "argument 1 is a 32-bit integer, where the kernel takes a 32-bit float"),
        ("int", [f32], "argument 1 is a 32-bit float, where the kernel takes a 32-bit integer"),
        ("size_t", [i32], "argument 1 is a 32-bit integer, where the kernel takes a 64-bit integer or a pointer"),
        ("int *", [f64], "argument 1 is a 64-bit float, where the kernel takes a 64-bit integer or a pointer"),
        ("int *", [zeros(4)], "argument 1 is a host array of 16 bytes, which is passed by value"),
        ("Pair", [zeros(3)], "argument 1 is a host array of 12 bytes, where the kernel takes a struct of 8 bytes"),
        ("int, float4", [i32, gpuarray.vec.make_float4(1, 2, 3, 4)], "where the kernel reads it at byte 16"),
        ("double *x", [np.zeros(1)], "argument 1 is a host array of 8 bytes, which is passed by value"),
        ("Spaced", [np.zeros(1, "i1,f8")], "argument 1 is a host array of 9 bytes, where the kernel takes a struct"),
        ("size_t n, int *x", [np.uintp(1 << 40), np.uint64(9)], "argument 2 is the number 9, where the kernel takes"),
    ],
)
def test_mismatch(parameters, arguments, message):
    assert message in "".join(messages(parameters, *arguments))


@pytest.mark.parametrize(
    ("parameters", "arguments"),
    [
        ("", []),
        ("unsigned, long long, char, double", [i32, np.uint64(1), np.int8(1), f64]),
        ("Pair, int", [i32, f32, i32]),
        ("Pair", [np.zeros(1, "i4,f4")]),
        ("Padded", [f64, np.int8(1)]),
        ("int, float", [np.zeros(1, "i4,f4")]),
        ("float2", [np.complex64(1)]),
        ("float, float", [np.complex64(1)]),
        ("int *", [np.uintp(0)]),
        ("int", [zeros(1)]),
    ],
)
def test_match(parameters, arguments):
    assert messages(parameters, *arguments) == []


@pytest.mark.parametrize(
    ("parameter", "dtype", "is_mistake"),
    [
        ("const float *__restrict__ x", np.float64, True),
        ("double x[]", np.float32, True),
        ("int* x", np.int64, True),
        ("int *x", np.float32, False),
        ("float *x", np.complex64, False),
        ("float4 *x", np.float64, False),
        ("float **x", np.int64, False),
        ("unsigned long long *x", np.int32, False),
    ],
)
def test_the_elements_of_an_array(parameter, dtype, is_mistake):
    for array in (cuda.In(np.zeros(4, dtype)), gpuarray.to_gpu(np.zeros(4, dtype))):
        found = [message.partition(",")[0] for message in messages(parameter, array)]
        assert found == [f"argument 1 is an array of {np.dtype(dtype)}"] * is_mistake


def test_prepared_calls():
    assert messages("int *, int, int, float", 0, 1, 2, 3.0, prepared="P2if") == []
    assert "argument 3 is a 32-bit integer" in messages("int *, int, float", 0, 1, 2, prepared="Pii")[0]


def test_host_pointer_in_a_table_on_the_device():
    host = zeros()
    source = "__global__ void k(int **table) { table[0][threadIdx.x] = 1; /* BUG */ }"
    assert "host pointer" in assert_finds("bad-argument", source, np.array([host.ctypes.data], np.uintp)).message
    assert not host.any()


def test_a_call_over_several_lines_shows_the_argument():
    fill = kernel("__global__ void k(int *out, int n) { *out = n; }")
    with fakecuda.check() as findings:
        fill(
            cuda.mem_alloc(4),
            np.float32(1),
            block=(1, 1, 1),
        )
    assert [line.text for line in findings[0].locations] == ["fill(", "np.float32(1),"]
