"""cuBLASLt beyond the recordings: long sums of 8-bit floats, the workspace, and overlaps."""

import numpy as np
import pytest
from support.runtime_api import download, upload

from fakecuda import cudart
from fakecuda._math.elements import E4M3, E5M2, dtype_of, narrow
from fakecuda.cublas import lt

Status = lt.cublasStatus_t
FLOAT, COMPUTE_32F, TRANSA, C_SCALE, FAST_ACCUM = 0, 68, 3, 19, 25
CODES = {E4M3: 28, E5M2: 29, dtype_of(FLOAT): FLOAT}


@pytest.fixture
def handle(fresh_context):
    _, handle = lt.cublasLtCreate()
    yield handle
    lt.cublasLtDestroy(handle)
    cudart.cudaGetLastError()


def matmul(handle, a, b, attributes=(), beta=0, workspace=(None, 0), place=lambda a, b, d: (a, b, d)):
    """Of the lines of `a` and `b`, added to ones: the status and the result."""
    (m, k), n = a.shape, len(b)
    _, product = lt.cublasLtMatmulDescCreate(COMPUTE_32F, FLOAT)
    for number, value in {TRANSA: np.int32([1]), **dict(attributes)}.items():
        assert not lt.cublasLtMatmulDescSetAttribute(product, number, value, value.nbytes)[0]
    shapes = (CODES[a.dtype], k, m, k), (CODES[b.dtype], k, n, k), (FLOAT, m, n, m)
    layouts = [lt.cublasLtMatrixLayoutCreate(*shape)[1] for shape in shapes]
    pointers = place(upload(a), upload(b), upload(np.ones(m * n + 4, np.float32)))
    left, right, result = zip(pointers, layouts, strict=True)
    arguments = np.float32(1), *left, *right, np.float32(beta), *result, *result, None, *workspace, 0
    (status,) = lt.cublasLtMatmul(handle, product, *arguments)
    return status, np.reshape(download(result[0], m * n, np.float32), (n, m)).T


@pytest.mark.parametrize(("m", "n", "k"), [(36, 300, 176), (4, 1, 16)])
def test_small_integers_of_8_bit_floats_are_exact(handle, m, n, k):
    a, b = (np.random.default_rng(lines).integers(-4, 5, (lines, k)).astype(np.float32) for lines in (m, n))
    scale = {C_SCALE: np.uint64([upload(np.float32([3]))])}
    status, result = matmul(handle, narrow(a, E4M3), narrow(b, E5M2), scale, beta=2)
    assert not status
    np.testing.assert_array_equal(result, a @ b.T + 6)


def test_a_sum_of_8_bit_floats_keeps_13_bits_until_it_is_promoted(handle):
    lines = np.ones((16, 512), np.float32)
    lines[:, 0] = 128  # beside its square, a 1 is lost
    lines = narrow(lines, E4M3)
    assert (matmul(handle, lines, lines)[1] == 128**2 + 512 - 128).all()
    assert (matmul(handle, lines, lines, {FAST_ACCUM: np.int8([1])})[1] == 128**2).all()


def test_8_bit_floats_must_be_aligned(handle):
    lines = narrow(np.ones((16, 16), np.float32), E4M3)
    assert matmul(handle, lines, lines, place=lambda a, b, d: (a, b, d + 4))[0] is Status.CUBLAS_STATUS_NOT_SUPPORTED


def test_a_bad_workspace_and_a_result_on_a_factor_are_refused(handle):
    ones = np.ones((8, 8), np.float32)
    assert not matmul(handle, ones, ones, workspace=(upload(ones), 256))[0]
    for workspace in (None, 256), (ones, 256), (upload(ones), 1 << 20):
        assert matmul(handle, ones, ones, workspace=workspace)[0] is Status.CUBLAS_STATUS_INVALID_VALUE
    assert matmul(handle, ones, ones, place=lambda a, b, d: (a, b, b))[0] is Status.CUBLAS_STATUS_INVALID_VALUE
