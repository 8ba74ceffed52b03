"""What the recorded calls cannot show: large matrices, the order of the stream, bad pivots and the checker."""

import numpy as np
import pytest
from support.api_fixtures import own_context, stream  # noqa: F401
from support.runtime_api import DEFAULT_KIND, ok, upload

import fakecuda
from fakecuda import cudart, cusolver

pytest.importorskip("scipy")
pytestmark = pytest.mark.usefixtures("own_context")
Status = cusolver.cusolverStatus_t
ORDER = 300
GENERAL = np.random.default_rng(1).standard_normal((ORDER, ORDER))
POSITIVE = GENERAL @ GENERAL.T + np.eye(ORDER)


@pytest.fixture
def handle():
    _, handle = cusolver.cusolverDnCreate()
    yield handle
    cusolver.cusolverDnDestroy(handle)


def by_columns(matrix):
    return upload(matrix.T.copy())


def fetch(pointer, shape=(ORDER, ORDER), dtype=float):
    values = np.empty(shape, dtype)
    ok(cudart.cudaMemcpy(values, pointer, values.nbytes, DEFAULT_KIND))
    return values.T


def blank(size):
    return ok(cudart.cudaMalloc(size))


def cholesky(handle, a, info, shortfall=0):
    _, lwork = cusolver.cusolverDnDpotrf_bufferSize(handle, 0, ORDER, a, ORDER)
    return cusolver.cusolverDnDpotrf(handle, 0, ORDER, a, ORDER, blank(8 * (lwork - shortfall)), lwork, info)[0]


@pytest.mark.parametrize("has_pivots", [True, False])
def test_a_large_system_is_solved(handle, has_pivots):
    a, b, info = by_columns(POSITIVE), by_columns(GENERAL), blank(4)
    pivots = blank(4 * ORDER) if has_pivots else None
    _, lwork = cusolver.cusolverDnDgetrf_bufferSize(handle, ORDER, ORDER, a, ORDER)
    assert not cusolver.cusolverDnDgetrf(handle, ORDER, ORDER, a, ORDER, blank(8 * lwork), pivots, info)[0]
    assert not cusolver.cusolverDnDgetrs(handle, 0, ORDER, ORDER, a, ORDER, pivots, b, ORDER, info)[0]
    np.testing.assert_allclose(POSITIVE @ fetch(b), GENERAL, atol=1e-9)


def test_eigenvectors_of_a_large_matrix_do_not_have_numpys_signs(handle):
    a, w = by_columns(np.tril(POSITIVE)), blank(8 * ORDER)
    _, lwork = cusolver.cusolverDnDsyevd_bufferSize(handle, 1, 0, ORDER, a, ORDER, w)
    assert not cusolver.cusolverDnDsyevd(handle, 1, 0, ORDER, a, ORDER, w, blank(8 * lwork), lwork, blank(4))[0]
    values, vectors = fetch(w, ORDER), fetch(a)
    np.testing.assert_allclose(POSITIVE @ vectors, vectors * values, atol=1e-9)
    assert not np.allclose(vectors, np.linalg.eigh(POSITIVE)[1])


def test_a_batch_of_floats_is_no_more_exact_than_floats(handle):
    batch = np.float32([POSITIVE[start : start + 32, start : start + 32] for start in range(0, 256, 32)])
    exact = np.linalg.eigvalsh(batch.astype(float))
    w, s, u, v, info = (blank(batch.nbytes) for _ in range(5))
    work, settings = (blank(1 << 16), 1 << 12), cusolver.cusolverDnCreateSyevjInfo()[1]
    assert not cusolver.cusolverDnSsyevjBatched(handle, 1, 0, 32, upload(batch), 32, w, *work, info, settings, 8)[0]
    arguments = upload(batch), 32, s, u, 32, v, 32, *work, info, cusolver.cusolverDnCreateGesvdjInfo()[1]
    assert not cusolver.cusolverDnSgesvdjBatched(handle, 1, 32, 32, *arguments, 8)[0]
    for values in fetch(w, (8, 32), "f").T, fetch(s, (8, 32), "f").T[:, ::-1]:
        assert 2**-23 < abs(values / exact - 1).max() < 1e-5


def test_a_graph_writes_info_at_each_launch(handle, stream):  # noqa: F811
    a, info, work = by_columns(-POSITIVE), upload(np.int32([7])), blank(1 << 16)
    cusolver.cusolverDnSetStream(handle, stream)
    ok(cudart.cudaStreamBeginCapture(stream, 0))
    assert not cusolver.cusolverDnDpotrf(handle, 0, ORDER, a, ORDER, work, 1 << 13, info)[0]
    graph = ok(cudart.cudaGraphInstantiate(ok(cudart.cudaStreamEndCapture(stream)), 0))
    seen = [fetch(info, 1, "i")[0]]
    for matrix in -POSITIVE, POSITIVE:
        ok(cudart.cudaMemcpy(a, matrix, matrix.nbytes, DEFAULT_KIND))
        ok(cudart.cudaGraphLaunch(graph, stream))
        seen.append(fetch(info, 1, "i")[0])
    assert seen == [7, 1, 0]
    np.testing.assert_allclose(np.tril(fetch(a)), np.linalg.cholesky(POSITIVE), atol=1e-9)


def test_a_short_work_area_and_info_on_the_host_are_refused(handle):
    a = by_columns(POSITIVE)
    assert cholesky(handle, a, blank(4), shortfall=1) is Status.CUSOLVER_STATUS_INVALID_VALUE
    assert cholesky(handle, a, np.zeros(1, "i")) is Status.CUSOLVER_STATUS_INVALID_VALUE
    assert (fetch(a) == POSITIVE).all()


@pytest.mark.parametrize("pivot", [0, ORDER + 1, -(2**31)])
def test_a_bad_pivot_is_a_fault_of_the_device(handle, pivot, capfd):
    a, b, pivots = by_columns(POSITIVE), by_columns(GENERAL), upload(np.full(ORDER, pivot, "i"))
    cusolver.cusolverDnDgetrs(handle, 0, ORDER, ORDER, a, ORDER, pivots, b, ORDER, blank(4))
    assert cudart.cudaDeviceSynchronize()[0] is cudart.cudaError_t.cudaErrorIllegalAddress
    assert f"cusolverDnDgetrs: element 0 of ipiv is {pivot}" in capfd.readouterr().err


def test_the_checker_knows_which_triangle_is_read(handle):
    with fakecuda.check() as findings:
        for is_lower in True, False:
            a = blank(POSITIVE.nbytes)
            for column, values in enumerate(POSITIVE):
                first, part = (column, values[column:]) if is_lower else (0, values[: column + 1])
                ok(cudart.cudaMemcpy(a + 8 * (column * ORDER + first), part, part.nbytes, DEFAULT_KIND))
            cholesky(handle, a, blank(4))
            ok(cudart.cudaDeviceSynchronize())
            assert len(findings) == (not is_lower)
    assert findings[0].kind == "uninitialized-read" and "cusolverDnDpotrf reads `A`" in findings[0].message
