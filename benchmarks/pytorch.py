"""The CPU time of PyTorch's operations on "cuda", over that on CPU tensors: `fakecuda run benchmarks/pytorch.py`."""

from __future__ import annotations

import time
from collections.abc import Callable

import torch

OPERATIONS: dict[str, Callable[[torch.Tensor], object]] = {
    "add": lambda x: x + x,
    "scale": lambda x: x * 0.5,
    "add in place": lambda x: x.add_(1),
    "tanh": torch.tanh,
    "sum": torch.sum,
    "softmax": lambda x: x.softmax(1),
    "concatenate": lambda x: torch.cat([x, x]),
    "convert": torch.Tensor.half,
    "product": lambda x: x @ x,
}


def seconds(operation: Callable[[torch.Tensor], object], x: torch.Tensor, repeats: int) -> float:
    start = time.process_time()
    for _ in range(repeats):
        operation(x)
    torch.cuda.synchronize() if x.is_cuda else None
    return (time.process_time() - start) / repeats


def compare(title: str, side: int, repeats: int) -> None:
    print(f"  {title}")
    for name, operation in OPERATIONS.items():
        tensors = [torch.rand(side, side, device=device) for device in ("cuda", "cpu")]
        ours, other = map(min, zip(*([seconds(operation, x, repeats) for x in tensors] for _ in range(5)), strict=True))
        print(f"    {name:26} {ours * 1e3:10.4f} ms / {other * 1e3:10.4f} ms = {ours / other:6.2f}", flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)  # idle workers spin, which would count as CPU time
    for streams in ("one stream", "several streams"):
        compare(f"16 elements, {streams}", 4, 500)
        compare(f"a million elements, {streams}", 1000, 6)
        torch.cuda.Stream()
