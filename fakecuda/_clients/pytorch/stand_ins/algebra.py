"""Linear algebra with options that only CUDA has: an `out_dtype` for products of halves, and a choice of driver."""

from __future__ import annotations

import torch
from torch import Tensor


def product(left: Tensor, right: Tensor, out_dtype: torch.dtype, out: Tensor | None = None) -> Tensor:
    return add_product(None, left, right, out_dtype, 0, 1, out)


def add_product(
    term: Tensor | None,
    left: Tensor,
    right: Tensor,
    out_dtype: torch.dtype,
    beta: float,
    alpha: float,
    out: Tensor | None = None,
) -> Tensor:
    if left.dtype != right.dtype:
        raise RuntimeError(f"input dtypes must be the same, not {left.dtype} and {right.dtype}")
    if out_dtype != left.dtype and (out_dtype != torch.float32 or left.dtype not in (torch.float16, torch.bfloat16)):
        raise RuntimeError("out_dtype must be the same as input dtype or fp32 for fp16/bf16 inputs")
    if out is not None and out.dtype != out_dtype:
        raise RuntimeError("out_dtype must be the same as the dtype of the provided out tensor")
    wide = torch.promote_types(left.dtype, torch.float32)
    result = (torch.bmm if left.dim() == 3 else torch.mm)(left.to(wide), right.to(wide)).mul_(alpha)
    if term is not None and beta:
        result.add_(term, alpha=beta)
    return result.to(out_dtype) if out is None else out.resize_(result.shape).copy_(result)


def singular_values(matrix: Tensor, is_full: bool, wants_vectors: bool, driver: str | None) -> tuple[Tensor, ...]:
    if driver not in (None, "gesvd", "gesvdj", "gesvda"):
        raise RuntimeError(f"torch.linalg.svd: unknown svd driver {driver}")
    return tuple(torch.ops.aten._linalg_svd(matrix, is_full, wants_vectors))
