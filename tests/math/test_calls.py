"""What every math library gets from the kit, shown with cuBLAS."""

import numpy as np
import pytest
from support.api_fixtures import own_context, stream  # noqa: F401
from support.runtime_api import DEFAULT_KIND, ok, upload

import fakecuda
from fakecuda import cublas, cudart

pytestmark = pytest.mark.usefixtures("own_context")
Status = cublas.cublasStatus_t
SQUARE = np.arange(16, dtype=np.float32).reshape(4, 4)


@pytest.fixture
def handle():
    _, handle = cublas.cublasCreate()
    yield handle
    cublas.cublasDestroy(handle)


def square(handle, source, result, beta=0):
    return cublas.cublasSgemm(handle, 0, 0, 4, 4, 4, np.float32(1), source, 4, source, 4, np.float32(beta), result, 4)[
        0
    ]


def download(pointer):
    values = np.empty_like(SQUARE)
    ok(cudart.cudaMemcpy(values, pointer, values.nbytes, DEFAULT_KIND))
    return values


def captured(stream, work):  # noqa: F811
    ok(cudart.cudaStreamBeginCapture(stream, 0))
    work()
    return ok(cudart.cudaGraphInstantiate(ok(cudart.cudaStreamEndCapture(stream)), 0))


def test_a_graph_repeats_the_call(handle, stream):  # noqa: F811
    source, result = upload(SQUARE), upload(np.zeros_like(SQUARE))
    cublas.cublasSetStream(handle, stream)
    graph = captured(stream, lambda: square(handle, source, result, beta=1))
    assert not download(result).any()
    for _ in range(3):
        ok(cudart.cudaGraphLaunch(graph, stream))
    assert (download(result) == 3 * SQUARE @ SQUARE).all()


def test_a_graph_may_allocate_the_operands(handle, stream):  # noqa: F811
    source, result = upload(SQUARE), upload(np.zeros_like(SQUARE))
    cublas.cublasSetStream(handle, stream)

    def fourth_power():
        between = ok(cudart.cudaMallocAsync(64, stream))
        assert not square(handle, source, between) and not square(handle, between, result)
        ok(cudart.cudaFreeAsync(between, stream))

    ok(cudart.cudaGraphLaunch(captured(stream, fourth_power), stream))
    assert (download(result) == np.linalg.matrix_power(SQUARE, 4)).all()


def test_bad_pointers_get_a_status(handle):
    good, short, freed = upload(SQUARE), upload(SQUARE[:3]), upload(SQUARE)
    roomy = upload(np.zeros(32, np.float32))
    ok(cudart.cudaFree(freed))
    for bad in (None, SQUARE.copy(), short, freed, roomy + 2):
        assert square(handle, bad, good) is square(handle, good, bad) is Status.CUBLAS_STATUS_INVALID_VALUE
    assert square(0, good, good) is Status.CUBLAS_STATUS_NOT_INITIALIZED
    assert cublas.cublasSgemm(handle, 0, 0, 4, 4, 4, good, good, 4, good, 4, good, roomy, 4)[0]
    assert (download(good) == SQUARE).all()


def test_the_checker_reports_operands_at_the_callers_line(handle):
    with fakecuda.check() as findings:
        good, short, freed = upload(SQUARE), upload(SQUARE[:3]), upload(SQUARE)
        blank, other_blank = (ok(cudart.cudaMalloc(64)) for _ in range(2))
        ok(cudart.cudaFree(freed))
        square(handle, good, short)
        square(handle, freed, good)
        square(handle, good, blank)
        square(handle, blank, good)
        square(handle, good, other_blank, beta=1)
    assert [finding.kind for finding in findings] == ["out-of-bounds", "use-after-free", "uninitialized-read"]
    assert all("cublasSgemm" in finding.locations[0].text for finding in findings)
    assert "`C`" in findings[2].message
