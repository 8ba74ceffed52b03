import shutil

import pycuda.driver as cuda
import pytest

from .comparison import STACK_BYTES, disagreements

pytestmark = pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler for the host")


@pytest.mark.parametrize(("seeds", "options"), [(range(25), []), (range(25, 30), ["-G"])], ids=["optimised", "debug"])
def test_random_kernels_agree_with_the_host(fresh_context, in_lockstep, seeds, options):
    cuda.Context.set_limit(cuda.limit.STACK_SIZE, STACK_BYTES)
    assert list(disagreements(seeds, options)) == []
