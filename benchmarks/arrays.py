"""GPUArray's arithmetic against NumPy's on a million elements: `python benchmarks/arrays.py [words]`.

Each time is the best of several alternating runs, and includes allocating the result and waiting for it.
"""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable

import numpy as np

import fakecuda.autoinit  # noqa: F401
from fakecuda import driver, gpuarray

ELEMENTS = 1_000_000
REPEATS = 25
TARGET = 3.0

ARITHMETIC = ["x + y", "x - y", "x * y", "x / y", "x + 3", "3 * x", "7 / x", "-x", "abs(x)", "2 * x + y"]
REDUCTIONS = ["m.sum(x)", "m.dot(x, y)"]
ORDER = ["x > y", "x > 2", "m.max(x)", "x * 1.5", "x.astype('f8')"]
FLOATS = ["x / 3", "m.maximum(x, y)", "x.astype('i4')"]
EXPRESSIONS = {
    "float32": ARITHMETIC + REDUCTIONS + ORDER + FLOATS,
    "float64": ARITHMETIC + REDUCTIONS + ORDER + FLOATS,
    "int32": ARITHMETIC + REDUCTIONS + ORDER,
    "int64": ARITHMETIC + REDUCTIONS + ORDER,
    "complex64": [each for each in ARITHMETIC if each != "abs(x)"] + REDUCTIONS,  # a modulus has no shortcut
}


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def best_times(expression: str, dtype: str) -> tuple[float, float]:
    """fakecuda's time and NumPy's."""
    code = compile(expression, "<benchmark>", "eval")
    x, y = np.random.default_rng(0).uniform(1, 9, (2, ELEMENTS)).astype(dtype)
    host = {"m": np, "x": x, "y": y}
    device = {"m": gpuarray, "x": gpuarray.to_gpu(x), "y": gpuarray.to_gpu(y)}
    runs = [
        (seconds(lambda: (eval(code, device), driver.Context.synchronize())), seconds(lambda: eval(code, host)))
        for _ in range(REPEATS)
    ]
    return min(ours for ours, _ in runs), min(numpy for _, numpy in runs)


def main(words: list[str]) -> None:
    ratios = {}
    for dtype, expressions in EXPRESSIONS.items():
        for expression in expressions:
            name = f"{dtype} {expression}"
            if all(word in name for word in words):
                ours, numpy = best_times(expression, dtype)
                ratios[name] = ours / numpy
                print(f"{name:28} {ours * 1e3:7.2f} ms  NumPy {numpy * 1e3:7.2f} ms  {ratios[name]:5.2f}")
    mean = math.prod(ratios.values()) ** (1 / len(ratios))
    slowest = max(ratios, key=ratios.__getitem__)
    over = sum(ratio > TARGET for ratio in ratios.values())
    print(f"geometric mean {mean:.2f}; worst {slowest}, {ratios[slowest]:.2f}; {over} of {len(ratios)} above {TARGET}")


if __name__ == "__main__":
    main(sys.argv[1:])
