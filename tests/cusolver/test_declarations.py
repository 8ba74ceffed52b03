from support.math_headers import assert_agrees_with_nvidias, assert_functions_fit_prototypes

from fakecuda.cusolver._library import library


def test_functions_fit_their_prototypes():
    assert_functions_fit_prototypes(library)


def test_declarations_agree_with_nvidias():
    assert_agrees_with_nvidias(library, ["cusolver_common.h", "cusolverDn.h", "cusolverSp.h", "cusolverRf.h"])
