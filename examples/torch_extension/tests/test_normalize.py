import pytest
import torch
from normalize import normalize


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("shape", [(1, 1), (7, 33), (3, 1000), (0, 4)])
def test_rows_get_unit_length(shape, dtype):
    matrix = torch.randn(shape, device="cuda", dtype=dtype)
    torch.testing.assert_close(normalize(matrix), torch.nn.functional.normalize(matrix.float()).to(dtype))


def test_it_runs_in_the_current_stream():
    with torch.cuda.stream(torch.cuda.Stream()):
        matrix = torch.randn(40, 5, device="cuda").T
        torch.testing.assert_close(normalize(matrix).norm(dim=1), torch.ones(5, device="cuda"))


def test_a_host_tensor_is_refused():
    with pytest.raises(NotImplementedError):
        normalize(torch.ones(2, 2))
