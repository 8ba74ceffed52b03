"""The CPU time of Triton's interpreter over that of a warm launch: `fakecuda run benchmarks/triton_launches.py`."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import torch
import triton
import triton.language as tl


def add(x: tl.tensor, out: tl.tensor, size: tl.tensor, BLOCK: tl.constexpr) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at, at < size) + 1, at < size)


def normalise(x: tl.tensor, out: tl.tensor, width: tl.tensor, BLOCK: tl.constexpr) -> None:
    at, inside = tl.program_id(0) * width + tl.arange(0, BLOCK), tl.arange(0, BLOCK) < width
    powers = tl.exp(tl.load(x + at, inside, other=-float("inf")))
    tl.store(out + at, powers / tl.sum(powers), inside)


def square(x: tl.tensor, out: tl.tensor, side: tl.tensor, BLOCK: tl.constexpr) -> None:
    steps = tl.arange(0, BLOCK)
    rows, columns = tl.program_id(0) * BLOCK + steps[:, None], tl.program_id(1) * BLOCK + steps[None, :]
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, side, BLOCK):
        left = tl.load(x + rows * side + start + steps[None, :])
        total = tl.dot(left, tl.load(x + (start + steps[:, None]) * side + columns), total)
    tl.store(out + rows * side + columns, total)


# The function, the input's shape and type, the grid, and the other arguments.
WORKLOADS: dict[str, tuple[Any, ...]] = {
    "add, one program": (add, (1024,), torch.float32, (1,), 1024, 1024),
    "add, 100,000 elements": (add, (100_000,), torch.float32, (98,), 100_000, 1024),
    "softmax, 128 x 500": (normalise, (128, 500), torch.float32, (128,), 500, 512),
    "product, 256, tiles of 32": (square, (256, 256), torch.float16, (8, 8), 256, 32),
    "product, 256, tiles of 64": (square, (256, 256), torch.float16, (4, 4), 256, 64),
}


def seconds(launch: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        launch()
        torch.cuda.synchronize()
        times.append(time.process_time() - start)
    return min(times)


def measure(function: Any, shape: Any, dtype: Any, grid: Any, *arguments: int, interprets: bool) -> tuple[float, Any]:
    x = torch.rand(shape, generator=torch.manual_seed(0)).to("cpu" if interprets else "cuda", dtype)
    out = torch.empty_like(x, dtype=torch.float32)
    kernel = triton.jit(function)
    return seconds(lambda: kernel[grid](x, out, *arguments), 3 if interprets else 20), out.cpu()


def measure_all(interprets: bool) -> list[tuple[float, Any]]:
    torch.set_num_threads(1)  # idle workers spin, which would count as CPU time
    return [measure(*workload, interprets=interprets) for workload in WORKLOADS.values()]


if __name__ == "__main__":
    import os
    from multiprocessing import get_context

    emulated = measure_all(interprets=False)
    os.environ["TRITON_INTERPRET"] = "1"  # Triton's own functions, such as tl.sum, read it as they are imported
    with get_context("spawn").Pool(1) as pool:
        interpreted = pool.apply(measure_all, (True,))
        for name, (ours, result), (other, expected) in zip(WORKLOADS, emulated, interpreted, strict=True):
            torch.testing.assert_close(result, expected, rtol=1e-4, atol=1e-6)
            print(f"  {name:28} {other * 1e3:10.3f} ms / {ours * 1e3:8.3f} ms = {other / ours:6.1f}")
