"""What the recordings cannot show: large sizes, the checker, faults, and programs in C and C++."""

import sys

import numpy as np
import pytest
from support.native import nvcc, run_alone
from support.runtime_api import DEFAULT_KIND, ok, upload

import fakecuda
from fakecuda import cublas, cudart
from fakecuda._math import lapack

Status = cublas.cublasStatus_t
ONE, ZERO = np.float32(1), np.float32(0)
LOWER, UPPER, UNIT = 0, 1, 1


@pytest.fixture
def handle(fresh_context):
    _, handle = cublas.cublasCreate()
    yield handle
    cublas.cublasDestroy(handle)
    cudart.cudaGetLastError()


def download(pointer, shape, dtype=np.float32):
    values = np.empty(shape, dtype)
    ok(cudart.cudaMemcpy(values, pointer, values.nbytes, DEFAULT_KIND))
    return values


def random(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape, np.float32)


def test_a_large_product_has_the_error_of_its_math_mode(handle):
    a, b, c = random(700, 300), random(200, 700), upload(np.full((200, 300), np.nan, np.float32))
    errors = []
    for mode in (cublas.cublasMath_t.CUBLAS_DEFAULT_MATH, cublas.cublasMath_t.CUBLAS_TF32_TENSOR_OP_MATH):
        cublas.cublasSetMathMode(handle, mode)
        assert not cublas.cublasSgemm(handle, 0, 0, 300, 200, 700, ONE, upload(a), 300, upload(b), 700, ZERO, c, 300)[0]
        errors.append(abs(download(c, (200, 300)) - b.astype(float) @ a).max())
    assert errors[0] < 1e-3 < 1e-2 < errors[1] < 1e-1


def test_a_sum_of_halves_is_rounded_after_each_16_terms(handle):
    a, b = (np.round(random(*shape) * 20).astype(np.float16) for shape in ((72, 300), (200, 72)))
    a[:, 0] = 3000
    expected, c = np.zeros((200, 300), np.float16), upload(np.zeros((200, 300), np.float16))
    with np.errstate(over="ignore"):
        for k in range(0, 72, 16):
            expected = (expected + b[:, k : k + 16].astype("f4") @ a[k : k + 16].astype("f4")).astype(np.float16)
    cublas.cublasHgemm(handle, 0, 0, 300, 200, 72, np.float16(1), upload(a), 300, upload(b), 72, np.float16(0), c, 300)
    assert np.isinf(expected).any()
    np.testing.assert_array_equal(download(c, (200, 300), np.float16), expected)


def test_a_long_dot_product_is_as_exact_as_a_tree(handle):
    count, result = 3_000_001, np.zeros(1, np.float32)
    x = upload(np.full(count, 0.1, np.float32))
    assert not cublas.cublasSdot(handle, count, x, 1, x, 1, result)[0]
    assert result[0] == pytest.approx(count / 100, rel=5e-6)


def test_pointers_into_separate_allocations(handle):
    matrices = random(3, 5, 5)
    sources, inverses, products = ([upload(each) for each in matrices] for _ in range(3))
    arrays, info = [upload(np.array(each)) for each in (sources, inverses, products)], upload(np.ones(3, np.int32))
    assert not cublas.cublasSmatinvBatched(handle, 5, arrays[0], 5, arrays[1], 5, info, 3)[0]
    a, b, c = ((each, 5) for each in arrays)
    assert not cublas.cublasSgemmBatched(handle, 0, 0, 5, 5, 5, ONE, *a, *b, ZERO, *c, 3)[0]
    np.testing.assert_allclose([download(each, (5, 5)) for each in products], [np.eye(5)] * 3, atol=1e-4)
    assert not download(info, 3, np.int32).any()


@pytest.mark.parametrize(("pointer", "pivot"), [(0, 1), (2**63 + 8, 1), (None, 0), (None, 2**30)])
def test_a_bad_pointer_or_pivot_in_device_memory_is_a_fault(handle, pointer, pivot):
    good = upload(np.eye(2, dtype=np.float32))
    pointers = upload(np.array([good, good if pointer is None else pointer], np.uint64))
    pivots, info = upload(np.full(4, pivot, np.int32)), np.zeros(1, np.int32)
    assert not cublas.cublasSgetrsBatched(handle, 0, 2, 2, pointers, 2, pivots, pointers, 2, info, 2)[0]
    assert cudart.cudaDeviceSynchronize()[0] is cudart.cudaError_t.cudaErrorIllegalAddress


def test_an_output_may_not_overlap_an_input(handle, capfd):
    a, x = upload(random(9, 8)), upload(random(8, 8))
    calls = [
        cublas.cublasSgemm(handle, 0, 0, 8, 8, 8, ONE, a, 8, x, 8, ZERO, a, 8),
        cublas.cublasSgemm(handle, 0, 0, 4, 4, 4, ONE, x, 8, a, 8, ONE, a + 12, 8),
        cublas.cublasSgemv(handle, 0, 8, 8, ONE, a, 8, x, 1, ZERO, x, 1),
        cublas.cublasSsymv(handle, LOWER, 8, ONE, a, 8, x, 1, ONE, x, 1),
        cublas.cublasSsyrk(handle, LOWER, 0, 8, 8, ONE, a, 8, ONE, a, 8),
        cublas.cublasStrsm(handle, 0, LOWER, 0, 0, 8, 8, ONE, a, 8, a, 8),
        cublas.cublasSgeam(handle, 0, 0, 8, 8, ONE, a + 32, 8, ONE, x, 8, a, 8),
        cublas.cublasSdgmm(handle, 0, 8, 8, a, 8, a, 9, a, 8),
        cublas.cublasScopy(handle, 8, x, 1, x + 4, 1),
        cublas.cublasSaxpy(handle, 8, ONE, x, -1, x, 1),
    ]
    assert [status for (status,) in calls] == [Status.CUBLAS_STATUS_INVALID_VALUE] * len(calls)
    assert "C overlaps A" in capfd.readouterr().err
    pointers = upload(np.array([a, x], np.uint64))
    assert not cublas.cublasSgemmBatched(handle, 0, 0, 8, 8, 8, ONE, pointers, 8, pointers, 8, ZERO, pointers, 8, 2)[0]
    assert cudart.cudaDeviceSynchronize()[0] is cudart.cudaError_t.cudaErrorIllegalAddress


def test_parts_of_one_matrix_and_work_in_place_are_no_overlap(handle):
    a = upload(random(8, 8))
    calls = [
        cublas.cublasSgemm(handle, 0, 0, 4, 4, 4, ONE, a + 16, 8, a + 128, 8, ONE, a + 144, 8),
        cublas.cublasSgemm(handle, 0, 0, 8, 8, 8, ZERO, a, 8, a, 8, ONE, a, 8),
        cublas.cublasStrmv(handle, UPPER, 0, UNIT, 8, a, 8, a, 1),
        cublas.cublasStrmm(handle, 0, LOWER, 0, 0, 4, 4, ONE, a, 8, a + 16, 8, a + 16, 8),
        cublas.cublasSgeam(handle, 0, 0, 8, 8, ONE, a, 8, ONE, a, 8, a, 8),
        cublas.cublasSswap(handle, 8, a, 8, a + 4, 8),
        cublas.cublasSaxpy(handle, 8, ONE, a, 1, a, 1),
        cublas.cublasScopy(handle, 8, a, 0, a, 1),
    ]
    assert [status for (status,) in calls] == [Status.CUBLAS_STATUS_SUCCESS] * len(calls)


def test_the_checker_knows_which_triangle_is_used(handle):
    with fakecuda.check() as findings:
        a, x, c = upload(random(8, 8)), upload(random(8)), ok(cudart.cudaMalloc(256))
        cublas.cublasSsyrk(handle, LOWER, 0, 8, 8, ONE, a, 8, ZERO, c, 8)
        cublas.cublasStrmv(handle, LOWER, 0, 0, 8, c, 8, x, 1)
        cublas.cublasStrsm(handle, 0, LOWER, 1, UNIT, 8, 8, ONE, c, 8, a, 8)
        cublas.cublasStrmv(handle, UPPER, 0, 0, 8, c, 8, x, 1)
    assert [(finding.kind, "UPPER" in finding.locations[0].text) for finding in findings] == [
        ("uninitialized-read", True)
    ]


def test_the_checker_finds_a_call_in_the_wrong_stream(handle):
    with fakecuda.check() as findings:
        x, stream = upload(random(8)), ok(cudart.cudaStreamCreateWithFlags(1))
        ok(cudart.cudaMemsetAsync(x, 0, 32, stream))
        cublas.cublasSscal(handle, 8, ONE, x, 1)
    assert [finding.kind for finding in findings] == ["stream-race"]


def test_without_scipy_the_extra_is_named(handle, monkeypatch, capfd):
    lapack.fortran_routine.cache_clear()
    monkeypatch.setitem(sys.modules, "scipy.linalg.cython_lapack", None)
    x = upload(random(2, 2))
    assert cublas.cublasStrsv(handle, LOWER, 0, 0, 2, x, 2, x, 1)[0] is Status.CUBLAS_STATUS_NOT_SUPPORTED
    assert "fakecuda[math]" in capfd.readouterr().err


NEWER = r"""
#include <cublasLt.h>
#include <cublasXt.h>
#include <cuda_runtime.h>

extern "C" float legacy_sum(float *x);

int main() {
    float host[4] = {1, 2, 3, 4}, one = 1, zero = 0, *a, *c;
    cudaMalloc(&a, sizeof host), cudaMalloc(&c, sizeof host);
    cublasHandle_t handle;
    cublasCreate(&handle);
    cublasSetMatrix(2, 2, sizeof(float), host, 2, a, 2);
    cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, a, CUDA_R_32F, 2, a, CUDA_R_32F, 2, &zero,
                 c, CUDA_R_32F, 2, CUDA_R_32F, CUBLAS_GEMM_DEFAULT);
    printf("%g\n", legacy_sum(c));
    cublasLtMatmulDescOpaque_t product;
    cublasLtMatrixLayoutOpaque_t square;
    cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    cublasLtMatrixLayoutInit(&square, CUDA_R_32F, 2, 2, 2);
    cublasLtHandle_t light = (cublasLtHandle_t)handle;
    cublasLtMatmul(light, &product, &one, a, &square, a, &square, &one, c, &square, c, &square, 0, 0, 0, 0);
    printf("%g\n", legacy_sum(c));
    cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, a, 1, a, 2, &zero, c, 2);
    cublasXtHandle_t other;
    puts(cublasGetStatusName(cublasXtCreate(&other)));
}
"""


def test_programs_build_with_our_headers(tmp_path):
    (tmp_path / "newer.cpp").write_text(NEWER)
    (tmp_path / "older.c").write_text(
        "#include <cublas.h>\nfloat legacy_sum(float *x) { return cublasSasum(4, x, 1); }"
    )
    nvcc("newer.cpp", "older.c", "-lcublas", "-lcublasLt", "-o", "program", cwd=tmp_path)
    ran = run_alone(tmp_path / "program")
    complaint = " ** On entry to SGEMM  parameter number 8 had an illegal value"
    assert ran.stdout.splitlines() == ["54", "108", complaint, "CUBLAS_STATUS_NOT_SUPPORTED"]
    assert "cublasXtCreate" in ran.stderr and "leading dimension of A" in ran.stderr
