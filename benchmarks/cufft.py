"""cuFFT against SciPy on large transforms: `python benchmarks/cufft.py`.

Each time is the best of several alternating runs with as many threads, and includes waiting for the result.
"""

from __future__ import annotations

import time
from collections.abc import Callable

import numpy as np
import scipy.fft

import fakecuda.autoinit  # noqa: F401
from fakecuda import cufft, driver, gpuarray
from fakecuda._settings import settings

REPEATS = 9
TARGET = 1.5
SHAPES = [(1, 1 << 21), (2048, 1024), (1, 1024, 2048), (1, 128, 128, 128)]  # the batch, then the lengths
KINDS = {"C2C": ("c8", "c8"), "R2C": ("f4", "c8"), "C2R": ("c8", "f4"), "Z2Z": ("c16", "c16")}


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def best_times(kind: str, shape: tuple[int, ...]) -> tuple[float, float]:
    """fakecuda's time and SciPy's."""
    batch, *lengths = shape
    source_shape = (*shape[:-1], shape[-1] // 2 + 1) if kind == "C2R" else shape
    values = np.random.default_rng(0).random(source_shape).astype(KINDS[kind][0])
    function = {"R2C": scipy.fft.rfftn, "C2R": scipy.fft.irfftn}.get(kind, scipy.fft.fftn)
    source, target = gpuarray.to_gpu(values), gpuarray.zeros(shape, KINDS[kind][1])
    _, plan = cufft.cufftPlanMany(
        len(lengths), lengths, None, 1, 0, None, 1, 0, cufft.cufftType[f"CUFFT_{kind}"], batch
    )

    def ours() -> None:
        assert not cufft.cufftXtExec(plan, source, target, 1 if kind == "C2R" else -1)[0]
        driver.Context.synchronize()

    def scipys() -> None:
        function(values, axes=range(1, len(shape)), workers=settings.threads)

    runs = [(seconds(ours), seconds(scipys)) for _ in range(REPEATS)]
    cufft.cufftDestroy(plan)
    return min(each for each, _ in runs), min(each for _, each in runs)


def main() -> None:
    ratios = []
    for kind in KINDS:
        for shape in SHAPES:
            ours, scipys = best_times(kind, shape)
            ratios.append(ours / scipys)
            print(f"{kind} {shape!s:20} {ours * 1e3:7.1f} ms  SciPy {scipys * 1e3:7.1f} ms  {ratios[-1]:5.2f}")
    print(f"worst {max(ratios):.2f}; {sum(ratio > TARGET for ratio in ratios)} of {len(ratios)} above {TARGET}")


if __name__ == "__main__":
    main()
