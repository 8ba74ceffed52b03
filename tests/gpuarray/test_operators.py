import numpy as np
import pytest
from pycuda import gpuarray

pytestmark = pytest.mark.usefixtures("fresh_context")


def test_a_subclass_chooses_where_results_go():
    class Tagged(gpuarray.GPUArray):
        def __init__(self, tag, shape, dtype):
            super().__init__(shape, dtype)
            self.tag, self.memory, self.gpudata = tag, self.gpudata, int(self.gpudata)

        def _new_like_me(self, dtype=None):
            return Tagged(self.tag, self.shape, dtype or self.dtype)

    x = Tagged("mine", 3, np.float32).fill(2)
    results = [x + x, -x, x * 1j, 4 / x, abs(x), x**3, x > 1, x.astype(np.int8), x.reverse()]
    assert [result.tag for result in results] == ["mine"] * len(results)
    assert [result.get()[0] for result in results] == [4, -2, 2j, 2, 2, 8, 1, 2, 2]


def test_the_private_methods_that_libraries_call():
    x, out = gpuarray.arange(1, 4, dtype=np.float64), gpuarray.empty(3, np.float64)
    assert x._axpbyz(2, x, 3, out).get().tolist() == [5, 10, 15]
    assert x._axpbz(2, 1, out).get().tolist() == [3, 5, 7]
    assert x._elwise_multiply(x, out).get().tolist() == [1, 4, 9]
    assert out._div(x, out).get().tolist() == [1, 2, 3]
    assert x._rdiv_scalar(6, out).get().tolist() == [6, 3, 2]
    assert (x._grid, x._block) == gpuarray.splay(3) == ((1, 1), (32, 1, 1))


def test_mismatched_shapes_are_named():
    x = gpuarray.ones(3)
    with pytest.raises(AssertionError, match=r"shapes \(3,\) and \(4,\)"):
        x += gpuarray.ones(4)
