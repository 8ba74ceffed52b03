import pytest
from support.math_headers import assert_agrees_with_nvidias, assert_functions_fit_prototypes

from fakecuda.cublas._library import library
from fakecuda.cublas.lt._library import library as light_library


@pytest.mark.parametrize("each", [library, light_library])
def test_functions_fit_their_prototypes(each):
    assert_functions_fit_prototypes(each)


def test_cublas_agrees_with_nvidias_headers():
    assert_agrees_with_nvidias(library, ["cublas_v2.h", "cublas_api.h", "cublasXt.h"])


def test_cublaslt_agrees_with_nvidias_headers():
    assert_agrees_with_nvidias(light_library, ["cublasLt.h"])
