import pytest
import torch
from softmax import softmax


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("shape", [(7, 33), (3, 1000)])
def test_it_agrees_with_pytorch(shape, dtype):
    matrix = torch.randn(shape, device="cuda", dtype=dtype)
    torch.testing.assert_close(softmax(matrix), matrix.softmax(1))


def test_a_host_tensor_is_refused():
    with pytest.raises(ValueError, match="cpu tensor"):
        softmax(torch.ones(7, 33))
