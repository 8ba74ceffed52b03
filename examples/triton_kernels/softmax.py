import torch
import triton
import triton.language as tl


@triton.autotune([triton.Config({}, num_warps=warps) for warps in (1, 4, 8)], key=["width"])
@triton.jit
def softmax_rows(matrix: tl.tensor, out: tl.tensor, width: tl.tensor, BLOCK: tl.constexpr) -> None:
    columns = tl.arange(0, BLOCK)
    at = tl.program_id(0) * width + columns
    row = tl.load(matrix + at, mask=columns < width, other=-float("inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row))
    tl.store(out + at, powers / tl.sum(powers), mask=columns < width)


def softmax(matrix: torch.Tensor) -> torch.Tensor:
    matrix = matrix.contiguous()
    out = torch.empty_like(matrix)
    rows, width = matrix.shape
    softmax_rows[(rows,)](matrix, out, width, BLOCK=triton.next_power_of_2(width))
    return out
