import importlib

import pytest


def test_importing_says_what_is_missing():
    with pytest.raises(ImportError, match=r"fakecuda has no .*sparse"):
        importlib.import_module("pycuda.sparse.cg")
