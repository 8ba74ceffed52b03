import ctypes
import os

import pytest

from fakecuda._native.installation import library_path
from hopper.driver import Driver


@pytest.fixture
def driver(fresh_context):
    return Driver(ctypes.CDLL(os.path.join(os.path.dirname(library_path()), "libcuda.so.1")))
