"""What the recorded calls cannot show: large matrices, bad indices, descriptors that change, and the checker."""

import numpy as np
import pytest
from support.api_fixtures import own_context  # noqa: F401
from support.runtime_api import download, ok, upload

import fakecuda
from fakecuda import _runtime as rt
from fakecuda import cudart, cusparse

sparse = pytest.importorskip("scipy.sparse")
pytestmark = pytest.mark.usefixtures("own_context")
Status = cusparse.cusparseStatus_t
ORDER = 20_000
LAPLACIAN = sparse.diags([-1.0, -1.0, 4.0, -1.0, -1.0], [-100, -1, 0, 1, 100], (ORDER, ORDER), "csr")
X = np.random.default_rng(1).standard_normal(ORDER)
ONE, ZERO, INT, DOUBLE = np.ones(1), np.zeros(1), 2, 1


def succeeds(result):
    status, *outputs = result
    assert status is Status.CUSPARSE_STATUS_SUCCESS
    return outputs[0] if len(outputs) == 1 else outputs


@pytest.fixture
def handle():
    handle = succeeds(cusparse.cusparseCreate())
    yield handle
    cusparse.cusparseDestroy(handle)


def blank(size):
    return ok(cudart.cudaMalloc(size))


def described(matrix):
    arrays = map(upload, (matrix.indptr, matrix.indices, matrix.data))
    return succeeds(cusparse.cusparseCreateCsr(ORDER, ORDER, len(matrix.data), *arrays, INT, INT, 0, DOUBLE))


def vector(pointer):
    return succeeds(cusparse.cusparseCreateDnVec(ORDER, pointer, DOUBLE))


def values_of(descriptor):
    return np.array(download(succeeds(cusparse.cusparseDnVecGetValues(descriptor)), ORDER, float))


def multiply(handle, a, x, y):
    arguments = handle, 0, ONE, a, x, ZERO, y, DOUBLE, 0
    succeeds(cusparse.cusparseSpMV(*arguments, blank(succeeds(cusparse.cusparseSpMV_bufferSize(*arguments)))))


def analysed(handle, a, x, y):
    arguments = handle, 0, ONE, a, x, y, DOUBLE, 0, succeeds(cusparse.cusparseSpSV_createDescr())
    buffer = blank(succeeds(cusparse.cusparseSpSV_bufferSize(*arguments)))
    succeeds(cusparse.cusparseSpSV_analysis(*arguments, buffer))
    return arguments, buffer


def test_a_call_keeps_what_its_descriptors_said(handle):
    result = blank(X.nbytes)
    a, x, y = described(LAPLACIAN), vector(upload(X)), vector(result)
    multiply(handle, a, x, y)
    succeeds(cusparse.cusparseDnVecSetValues(y, None))
    succeeds(cusparse.cusparseDestroySpMat(a))
    np.testing.assert_allclose(download(result, ORDER, float), LAPLACIAN @ X, atol=1e-12)
    assert cusparse.cusparseSpMatGetSize(a)[0] is Status.CUSPARSE_STATUS_INVALID_VALUE


def test_a_product_or_a_permutation_in_place_is_refused(handle):
    values = upload(X)
    x, order = vector(values), upload(np.arange(ORDER, dtype=np.int32)[::-1].copy())
    permuted = succeeds(cusparse.cusparseCreateSpVec(ORDER, ORDER, order, values, INT, 0, DOUBLE))
    calls = [
        cusparse.cusparseSpMV(handle, 0, ONE, described(LAPLACIAN), x, ZERO, x, DOUBLE, 0, blank(8)),
        cusparse.cusparseGather(handle, x, permuted),
        cusparse.cusparseScatter(handle, permuted, x),
    ]
    assert [status for (status,) in calls] == [Status.CUSPARSE_STATUS_INVALID_VALUE] * 3


def test_a_large_triangle_is_solved_while_its_buffer_lives(handle):
    y = vector(blank(X.nbytes))
    arguments, buffer = analysed(handle, described(LAPLACIAN), vector(upload(X)), y)
    succeeds(cusparse.cusparseSpSV_solve(*arguments))
    np.testing.assert_allclose(sparse.tril(LAPLACIAN) @ values_of(y), X, atol=1e-12)
    ok(cudart.cudaFree(buffer))
    assert cusparse.cusparseSpSV_solve(*arguments)[0] is Status.CUSPARSE_STATUS_INVALID_VALUE


def test_a_product_keeps_the_elements_that_cancel(handle):
    skew = sparse.diags([1.0, 1.0, -1.0], [-1, 0, 1], (ORDER, ORDER), "csr")
    c = succeeds(cusparse.cusparseCreateCsr(ORDER, ORDER, 0, None, None, None, INT, INT, 0, DOUBLE))
    plan, size = succeeds(cusparse.cusparseSpGEMM_createDescr()), np.zeros(1, np.uint64)
    arguments = handle, 0, 0, ONE, described(skew), described(skew.T.tocsr()), ZERO, c, DOUBLE, 0, plan
    for stage in cusparse.cusparseSpGEMM_workEstimation, cusparse.cusparseSpGEMM_compute:
        succeeds(stage(*arguments, size, None))
        succeeds(stage(*arguments, size, blank(int(size[0]))))
    nnz = succeeds(cusparse.cusparseSpMatGetSize(c))[2]
    offsets, indices, values = blank(4 * ORDER + 4), blank(4 * nnz), blank(8 * nnz)
    succeeds(cusparse.cusparseCsrSetPointers(c, offsets, indices, values))
    succeeds(cusparse.cusparseSpGEMM_copy(*arguments))
    product = sparse.csr_matrix((download(values, nnz, float), download(indices, nnz), download(offsets, ORDER + 1)))
    assert product.has_canonical_format and (product != skew @ skew.T).nnz == 0
    assert nnz == 5 * ORDER - 6 > (skew @ skew.T).nnz


@pytest.mark.parametrize("use", [multiply, analysed])
@pytest.mark.parametrize(
    ("array", "place", "value", "message"),
    [
        ("indices", 5, ORDER, f"element 5 of matA's indices is {ORDER}, which is outside 0 to {ORDER - 1}"),
        ("indices", 5, -(2**31), "element 5 of matA's indices is -2147483648"),
        ("indptr", -1, 2**30, f"element {ORDER} of matA's offsets"),
        ("indptr", 5, 1, "never decrease"),
        ("indptr", 0, 1, "must start at the index base"),
    ],
)
def test_a_bad_index_is_a_fault_of_the_device(handle, use, array, place, value, message):
    matrix = LAPLACIAN.copy()
    getattr(matrix, array)[place] = value
    use(handle, described(matrix), vector(upload(X)), vector(blank(X.nbytes)))
    with pytest.raises(rt.CudaError, match=message) as raised:
        rt.current_context().synchronize()
    assert raised.value.code is rt.Code.ILLEGAL_ADDRESS


def test_the_checker_reports_values_that_were_never_written(handle):
    with fakecuda.check() as findings:
        a, x, y = described(LAPLACIAN), vector(upload(X)), vector(blank(X.nbytes))
        multiply(handle, a, x, y)
        succeeds(cusparse.cusparseSpMatSetValues(a, blank(LAPLACIAN.data.nbytes)))
        multiply(handle, a, x, y)
    assert [finding.kind for finding in findings] == ["uninitialized-read"]
    assert "cusparseSpMV reads `matA's values`" in findings[0].message


def test_what_is_missing_says_its_name(capfd):
    assert cusparse.cusparseSbsrmv()[0] is Status.CUSPARSE_STATUS_NOT_SUPPORTED
    assert "cusparseSbsrmv" in capfd.readouterr().err
    assert cusparse.cusparseGetErrorString(10)[1] == b"operation not supported"
